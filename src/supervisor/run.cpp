#include "rehearse/supervisor/run.hpp"

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <span>

#include <fmt/format.h>

#include "rehearse/live/standalone.hpp"
#include "rehearse/message/print.hpp"
#include "rehearse/supervisor/internal/core.hpp"
#include "rehearse/unit/internal/command_line.hpp"

namespace rehearse {
namespace {

using Words = std::span<const char* const>;

constexpr const char* usage = R"(Runs a supervised graph until SIGINT or SIGTERM.

  --ros-args -r FROM:=TO -r __ns:=/NS -p use_sim_time:=true
  --graph [dataflow|bring-up]                     only print a Mermaid diagram
  --lint [--allow PATTERN] [--allow-file FILE]    only print loose ends, and exit with 1 on one
)";

class Device : public detail::Surroundings {
 public:
  Device(Bus& bus, UnitSettings settings) : bus_(bus), settings_(std::move(settings)) {}

  Bus& bus() override { return bus_; }
  UnitSettings unit_settings() override { return settings_; }
  [[nodiscard]] bool survives_exceptions() const override { return true; }

  void perform(const char* /*verb*/, const std::string& /*subject*/, const Location& /*where*/,
               const std::function<Stop()>& body) override {
    const std::lock_guard lock(bus_.scheduler());
    body();
  }

 private:
  Bus& bus_;
  UnitSettings settings_;
};

int print_diagram(const Topology& topology, Words words) {
  const std::string view = words.empty() ? "dataflow" : words.front();
  if (words.size() > 1 || (view != "dataflow" && view != "bring-up"))
    throw UsageError("--graph takes dataflow or bring-up, and nothing else");
  fmt::print("{}", diagram(topology, view == "dataflow" ? View::Dataflow : View::BringUp));
  return 0;
}

int print_findings(const Topology& topology, Words words) {
  std::vector<std::string> allow;
  for (size_t i = 0; i < words.size(); i += 2) {
    const std::string flag = words[i];
    if ((flag != "--allow" && flag != "--allow-file") || i + 1 == words.size())
      throw UsageError("--lint takes --allow PATTERN and --allow-file FILE, not " + quote(flag));
    if (flag == "--allow") {
      allow.emplace_back(words[i + 1]);
    } else {
      std::ranges::move(read_allow_list(words[i + 1]), std::back_inserter(allow));
    }
  }
  const std::vector<LintFinding> findings = lint(topology, allow);
  fmt::print("{}", lint_report(findings));
  return findings.empty() ? 0 : 1;
}

int supervise_until_interrupted(Graph& graph, UnitSettings settings) {
  // A robot drops a malformed message and goes on.
  Standalone world(complain, complain);
  Supervisor& supervisor =
      detail::supervise(graph, std::make_unique<Device>(world.bus(), std::move(settings)), {});
  const auto close = [](Supervisor* open) { open->close(); };
  const std::unique_ptr<Supervisor, decltype(close)> closer(&supervisor, close);

  detail::Core& core = *graph.plan().tether->core();
  const auto bring_up = core.submit(detail::Order::Start, nullptr);
  const auto has_failed = [&] { return bring_up->is_done() && bring_up->fault(); };
  world.scheduler().wait([&] { return has_failed() || Standalone::is_interrupted(); }, forever);
  if (!core.carry_out("teardown", detail::Order::Shutdown, nullptr, {}) ||
      world.scheduler().halted()) {
    // There may be a thread that cannot be joined.
    (void)std::fflush(nullptr);
    std::_Exit(1);
  }
  return has_failed() || std::ranges::any_of(core.wards(), &detail::Ward::has_crashed) ? 1 : 0;
}

}  // namespace

int run(int argc, const char* const* argv, Graph& graph) {
  const Words words(argv, argc);
  const std::string_view command = argc > 1 ? words[1] : "";
  try {
    if (command == "--help" || command == "-h") return std::fputs(usage, stdout) < 0 ? 1 : 0;
    if (command.starts_with("--graph="))
      return print_diagram(graph.topology(), std::array{words[1] + std::strlen("--graph=")});
    if (command == "--graph") return print_diagram(graph.topology(), words.subspan(2));
    if (command == "--lint") return print_findings(graph.topology(), words.subspan(2));
    return supervise_until_interrupted(graph, parse_ros_arguments(words));
  } catch (...) {
    complain(describe_current_exception());
    return command.starts_with("--graph") || command == "--lint" ? 2 : 1;
  }
}

}  // namespace rehearse
