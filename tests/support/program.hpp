#pragma once

// Runs the `rehearse` program.

#include <sys/wait.h>

#include <numeric>

#include <nlohmann/json.hpp>
#include <rehearse/message/print.hpp>

#include "support/bags.hpp"
#include "support/shell.hpp"

namespace rehearse::test {

using Json = nlohmann::json;
using testing::HasSubstr;

struct Ran {
  int code;
  std::string out;
  std::string err;
};

inline Ran run_command(const std::vector<std::string>& command) {
  const Scratch folder;
  std::vector<std::string> arguments{"sh", "-c", R"(exec "$@" >"$0/out" 2>"$0/err")",
                                     folder.path()};
  arguments.insert(arguments.end(), command.begin(), command.end());
  const int status = run_to_end({arguments}).status;
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, read_file(folder / "out"),
          read_file(folder / "err")};
}

inline Ran run_node(const std::string& script, std::vector<std::string> arguments) {
  // With V8's background tasks, Node can deadlock as it exits (nodejs/node#54918).
  arguments.insert(arguments.begin(), {"node", "--single-threaded", script});
  return run_command(arguments);
}

inline Ran program(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), REHEARSE_PROGRAM);
  return run_command(arguments);
}

inline std::vector<Json> json_lines(const Ran& ran) {
  EXPECT_EQ(ran.code, 0) << ran.err;
  std::vector<Json> lines;
  std::istringstream text(ran.out);
  for (std::string line; std::getline(text, line);) lines.push_back(Json::parse(line));
  return lines;
}

inline std::vector<Json> cat(const std::string& bag) { return json_lines(program({"cat", bag})); }

template <class Bytes>
std::string hex_of(const Bytes& bytes) {
  std::string hex;
  for (const unsigned char byte : bytes)
    hex += {"0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15]};
  return hex;
}

inline std::vector<int> up_to(size_t count) {
  std::vector<int> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

inline constexpr std::array compressions{Compression::None, Compression::Zstd, Compression::Lz4};

}  // namespace rehearse::test
