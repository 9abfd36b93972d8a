#include "rehearse/scenario/direction/internal/reinvocation.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <sstream>

#include <fmt/format.h>

#include "rehearse/explore/determinism.hpp"
#include "rehearse/threads/heap.hpp"

namespace rehearse {
namespace {

/// Holds the descriptor of a ledger for the answer, the seed, the stand's patience, and the line of
/// the scenario, since one test may run several.
constexpr const char* request_variable = "REHEARSE_REINVOCATION";

/// The program's own arguments, with flags that select only this test and write no report.
std::vector<std::string> arguments_for(const Settings& settings) {
  std::vector<std::string> arguments;
  std::ifstream command_line("/proc/self/cmdline");
  for (std::string word; std::getline(command_line, word, '\0');) arguments.push_back(word);
  arguments.insert(arguments.end(), {"--gtest_filter=" + settings.name, "--gtest_output=",
                                     "--gtest_repeat=1", "--gtest_stream_result_to="});
  return arguments;
}

[[noreturn]] void execute_again(const TestStand& stand, uint64_t seed, const Ledger& answer,
                                const cpu_set_t& cores) {
  // A search pins its workers, and libraries count the cores as they are loaded.
  sched_setaffinity(0, sizeof cores, &cores);
  const FileDescriptor nowhere(open("/dev/null", O_RDWR | O_CLOEXEC));
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(nowhere.get(), stream);
  for (const char* name : {"GTEST_TOTAL_SHARDS", "GTEST_SHARD_INDEX", "TEST_PREMATURE_EXIT_FILE"})
    unsetenv(name);
  const std::string request = fmt::format("{} {} {} {}", dup(answer.descriptor()), seed,
                                          stand.patience().count(), stand.definition().line);
  setenv(request_variable, request.c_str(), 1);

  std::vector<std::string> arguments = arguments_for(stand.settings());
  std::vector<char*> argv(arguments.size() + 1);
  std::ranges::transform(arguments, argv.begin(), [](std::string& word) { return word.data(); });
  if (chdir(testing::UnitTest::GetInstance()->original_working_dir()) == 0)
    execv("/proc/self/exe", argv.data());
  _exit(127);
}

Trace trace_in_new_invocation(const TestStand& stand, uint64_t seed, const cpu_set_t& cores) {
  using namespace std::chrono_literals;
  const Ledger answer;
  const pid_t child = fork_dependent();
  if (child == 0) execute_again(stand, seed, answer, cores);

  // The run has a watchdog of its own. This limit is for what the program does before it.
  constexpr auto tick = 50ms;
  const ScenarioOptions& options = stand.settings().options;
  Duration left = Duration(options.time_limit) + Duration(options.hang_limit) + 1min;
  const int status = await_exit(child, tick, [&] {
    left -= tick;
    if (left < 0s) kill(child, SIGKILL);
  });

  std::vector<Ledger::Record> records = answer.take();
  if (records.empty() || records.back().size() != 3) {
    const std::string text =
        fmt::format("the program {} before it ran the scenario", describe_exit(status));
    return {{text, text}, {{text}}};
  }
  const Ledger::Record result = std::move(records.back());
  records.pop_back();
  return {{.cause = result[0], .text = result[1], .is_cut_short = !result[2].empty()},
          std::move(records)};
}

}  // namespace

Reinvoker reinvoker_for(const TestStand& stand) {
  if (!threads::can_use_fixed_heap() || environment(request_variable)) return {};
  cpu_set_t cores;
  checked(sched_getaffinity(0, sizeof cores, &cores), "sched_getaffinity");
  return [&stand, cores](uint64_t seed) { return trace_in_new_invocation(stand, seed, cores); };
}

void answer_reinvocation(TestStand& stand) {
  std::istringstream request(environment(request_variable).value_or(""));
  int descriptor = -1;
  uint64_t seed = 0;
  Duration::rep patience = 0;
  int line = 0;
  if (!(request >> descriptor >> seed >> patience >> line) || line != stand.definition().line)
    return;
  setenv(request_variable, "answered", 1);
  stand.set_patience(Duration(patience));
  const Ledger answer(descriptor);
  const auto [result, steps] = trace(stand.runner(), seed);
  for (const Ledger::Record& step : steps) answer.append({step.front(), step.back()});
  answer.append({result.cause, result.text, result.is_cut_short ? "cut short" : ""});
  throw UsageError("this invocation only repeats one seed, for the determinism check");
}

}  // namespace rehearse
