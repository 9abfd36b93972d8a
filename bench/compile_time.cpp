#include <rehearse/live/process.hpp>

#include "measure.hpp"

namespace rehearse::bench {
namespace {

/// With the compiler and the include folders of this build.
double time_to_compile(const std::string& file, const std::string& level) {
  return time_each(1, [&] {
    const ChildProcess compiler({{COMPILER, std::string("@") + COMPILE_FLAGS, "-std=c++20", level,
                                  "-c", COMPILE_SOURCES "/" + file, "-o", "/dev/null"}},
                                [] {});
    EXPECT_EQ(compiler.exit_status(std::chrono::minutes(5)), 0) << compiler.output();
  });
}

TEST(Bench, CompileTime) {
  for (const std::string level : {"-O0", "-O2"}) {
    const std::string ours = "compiling ten scenarios, " + level;
    const std::string plain = "the same tests in plain gMock";
    const Figures figures = side_by_side({[&]() -> Figures {
      return {{ours, time_to_compile("scenarios.cpp", level)},
              {plain, time_to_compile("plain.cpp", level)}};
    }});
    compare(figures, ours, plain, Target{1.5, false});
  }
}

}  // namespace
}  // namespace rehearse::bench
