#include "rehearse/scenario/verbs/launch.hpp"

#include <algorithm>
#include <filesystem>

#include "rehearse/scenario/internal/rosout.hpp"

namespace rehearse {
namespace {

class LaunchedUnit : public detail::Launch {
 public:
  LaunchedUnit(Run& run, UnitHost::Factory make, bool is_repeatable, LaunchOptions options)
      : Launch(run, is_repeatable), make_(std::move(make)), options_(std::move(options)) {}

  void begin(Verb& verb) override {
    UnitSettings settings = run().unit_settings();
    settings.name = options_.name;
    settings.ns = options_.ns.value_or(settings.ns);
    settings.remap = options_.remap;
    host_ = run().holder().make<UnitHost>(run().bus(), settings, make_);
    note_start(host_.use([](UnitHost& host) { return host.node().full(); }));
    verb.settle_sim();
  }

  [[nodiscard]] std::shared_ptr<void> object() const override {
    Unit* unit = host_.use([](UnitHost& host) { return &host.unit(); });
    if (unit == nullptr) throw UsageError("a unit was used after it was stopped");
    return {std::shared_ptr<void>(), unit};
  }

 private:
  std::string end(Verb& /*verb*/) override {
    host_.close();
    return "stopped";
  }

  void crash(Verb& /*verb*/) override {
    host_.use([](UnitHost& host) {
      host.bus().transport().note_crash(host.owner());
      host.cut_off();
    });
    host_.close();
  }

  void stall(bool is_stalled) override {
    host_.use([&](UnitHost& host) { run().scheduler().stall(host.owner(), is_stalled); });
  }

  UnitHost::Factory make_;
  LaunchOptions options_;
  Lease<UnitHost> host_;
};

/// The program's file name, with a number if an earlier process has that name.
std::string name_process(Run& run, const std::vector<std::string>& command) {
  const std::string file = command.empty() ? "" : std::filesystem::path(command.front()).filename();
  std::string name = file;
  for (int number = 2;
       std::ranges::count(run.processes(), name, &detail::LaunchedProcess::name) > 0; ++number) {
    name = file + " #" + std::to_string(number);
  }
  return name;
}

}  // namespace

std::shared_ptr<detail::Launch> detail::launch(const std::type_info& type,
                                               const UnitHost::Factory& make, bool is_repeatable,
                                               const LaunchOptions& options,
                                               const Location& where) {
  return perform("launch", demangle(type.name()), where, [&](Verb& verb) {
    Run& run = verb.run();
    if (!options.parameters.empty() || !options.parameter_file.empty() ||
        options.executor != ExecutorKind::SingleThreaded) {
      throw UsageError("parameters and executors are for rclcpp nodes, and this is a unit");
    }
    watch_rosout(verb);
    const auto unit = std::make_shared<LaunchedUnit>(run, make, is_repeatable, options);
    run.launches().push_back(unit);
    unit->begin(verb);
    return unit;
  });
}

Process LaunchVerbs::launch_process(std::vector<std::string> command, const ProcessOptions& options,
                                    const Location& where) {
  return perform("launch_process", command.empty() ? "" : command.front(), where, [&](Verb& verb) {
    Run& run = verb.run();
    if (run.is_sim()) {
      throw UsageError(
          "another process cannot join the sim world. Give the scenario .world = World::Live, or "
          "set REHEARSE_WORLD=live.");
    }
    ProcessOptions confined = options;
    if (!run.settings().options.join_graph)
      confined.env = Loopback::variables_for_program(options.env);
    watch_rosout(verb);
    const std::string name = name_process(run, command);
    const auto process = std::make_shared<detail::LaunchedProcess>(run, name, std::move(command),
                                                                   std::move(confined), where);
    run.processes().push_back(process);
    return Process(run.launches().emplace_back(process));
  });
}

void LaunchVerbs::expect_exit(const Process& process, const WaitOptions& options,
                              const Location& where) {
  auto& launched = static_cast<detail::LaunchedProcess&>(process.launch());
  perform("expect_exit", process.name(), where, [&](Verb& verb) {
    if (launched.has_exited_on_interrupt()) return;
    if (!launched.may_exit()) throw UsageError("the process was launched without .exit_code");
    if (launched.is_stopped())
      throw UsageError("the process was stopped, and did not end by itself with its .exit_code");
    verb.start_timeout(options.timeout);
    if (!verb.wait([&] { return !launched.is_alive(); })) {
      verb.fail_on_timeout("The process is still running.");
    }
    launched.check();
    if (verb.run().has_failed()) throw RunEnded{};
  });
}

int Process::pid() const { return static_cast<detail::LaunchedProcess&>(launch()).pid(); }

std::string Process::output() const {
  return perform("output", name(), Location::current(), [this](Verb& /*verb*/) {
    return static_cast<detail::LaunchedProcess&>(launch()).output();
  });
}

}  // namespace rehearse
