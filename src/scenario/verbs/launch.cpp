#include "rehearse/scenario/verbs/launch.hpp"

#include <algorithm>
#include <filesystem>

#include "rehearse/scenario/internal/rosout.hpp"

namespace rehearse {
namespace {

std::optional<Duration> sim_time_for_unit(Run& run) {
  switch (run.settings().options.use_sim_time) {
    case SimTime::Manual: return run.timekeeper().clock().now();
    case SimTime::External: return Duration{};
    case SimTime::Off: break;
  }
  return std::nullopt;
}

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

Lease<UnitHost> detail::launch(const std::type_info& type, const UnitHost::Factory& make,
                               const LaunchOptions& options, const Location& where) {
  return perform("launch", demangle(type.name()), where, [&](Verb& verb) {
    Run& run = verb.run();
    if (!options.parameters.empty() || !options.parameter_file.empty() ||
        options.executor != ExecutorKind::SingleThreaded) {
      throw UsageError("parameters and executors are for rclcpp nodes, and this is a unit");
    }
    watch_rosout(verb);
    const UnitSettings settings{.name = options.name,
                                .ns = options.ns.value_or(run.settings().options.ns),
                                .remap = options.remap,
                                .sim_time = sim_time_for_unit(run)};
    Lease<UnitHost> host = run.holder().make<UnitHost>(run.bus(), settings, make);
    verb.settle_sim();
    return host;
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
    const auto rmw = options.env.find("RMW_IMPLEMENTATION");
    if (rmw != options.env.end() && !run.settings().options.join_graph) {
      confined.env.emplace("ROS_LOCALHOST_ONLY", PrivateDomain::localhost_only_for(rmw->second));
    }
    watch_rosout(verb);
    std::string name = name_process(run, command);
    return Process(run.processes().emplace_back(std::make_shared<detail::LaunchedProcess>(
        run.scheduler(), std::move(name), std::move(command), std::move(confined))));
  });
}

void LaunchVerbs::expect_exit(const Process& process, const WaitOptions& options,
                              const Location& where) {
  const detail::LaunchedProcess& launched = *process.process_;
  perform("expect_exit", launched.name(), where, [&](Verb& verb) {
    if (!launched.may_exit()) throw UsageError("the process was launched without .exit_code");
    if (launched.is_stopped())
      throw UsageError("the process was stopped, and did not end by itself");
    verb.start_timeout(options.timeout);
    if (!verb.wait([&] { return !launched.is_running(); })) {
      verb.fail_on_timeout("The process is still running.");
    }
    launched.check();
    if (verb.run().has_failed()) throw RunEnded{};
  });
}

int Process::pid() const { return process_->pid(); }

std::string Process::output() const {
  return perform("output", process_->name(), Location::current(),
                 [this](Verb& /*verb*/) { return process_->output(); });
}

void Process::stop(const Location& where) const {
  perform("stop", process_->name(), where, [this](Verb& /*verb*/) { process_->stop(); });
}

}  // namespace rehearse
