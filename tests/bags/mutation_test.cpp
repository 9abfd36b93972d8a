// A short, seeded run of what the fuzzers do at length.

#include <random>

#include "fuzz/seeds.hpp"
#include "support/program.hpp"

namespace rehearse::test {
namespace {

void mutate_seeds(const char* name, void (*target)(fuzz::Input)) {
  const Scratch folder;
  fuzz::write_seeds(folder.path());
  for (const std::filesystem::path& path : std::filesystem::directory_iterator(folder / name)) {
    std::mt19937 random(1);
    const std::string seed = read_file(path);
    for (int round = 0; round < 200; ++round) {
      std::vector<uint8_t> input(seed.begin(), seed.end());
      for (int i = 0; i < round % 4; ++i) {
        input[random() % input.size()] = round % 8 < 4 ? random() : input[random() % input.size()];
      }
      if (round % 5 == 4) input.resize(random() % input.size());
      ASSERT_NO_THROW(target(input)) << path << " in round " << round;
    }
  }
}

TEST(Mutated, PayloadsReadAlikeByASchemaAndByTheCompiledType) { mutate_seeds("cdr", fuzz::cdr); }
TEST(Mutated, SchemasAreReadOrRefused) { mutate_seeds("schema", fuzz::schema); }
TEST(Mutated, FilesAreReadInOrderOrRefused) { mutate_seeds("mcap", fuzz::mcap); }

}  // namespace
}  // namespace rehearse::test
