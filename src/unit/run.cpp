#include "rehearse/unit/run.hpp"

#include <cstdio>
#include <span>

#include <fmt/format.h>

#include "rehearse/live/standalone.hpp"
#include "rehearse/unit/internal/command_line.hpp"

namespace rehearse {
namespace {

void apply_rule(UnitSettings& settings, std::string_view flag, const std::string& rule) {
  const size_t separator = rule.find(":=");
  if (separator == std::string::npos) {
    throw UsageError(fmt::format("{} needs name:=value, but got \"{}\"", flag, rule));
  }
  const std::string name = rule.substr(0, separator);
  const std::string value = rule.substr(separator + 2);
  if (flag == "-p" || flag == "--param") {
    const bool is_true = value == "true" || value == "True";
    if (name != "use_sim_time" || !(is_true || value == "false" || value == "False")) {
      throw UsageError(fmt::format(
          "a unit's only parameter is use_sim_time:=true or false, but got \"{}\"", rule));
    }
    settings.sim_time = is_true ? std::optional(Duration{}) : std::nullopt;
  } else if (name == "__ns") {
    settings.ns = value;
  } else if (name == "__node" || name == "__name") {
    settings.name = value;
  } else {
    settings.remap.emplace(name, value);
  }
}

}  // namespace

UnitSettings parse_ros_arguments(std::span<const char* const> arguments) {
  UnitSettings settings{.echo_logs = true};
  bool is_ours = false;
  for (size_t i = 1; i < arguments.size(); ++i) {
    const std::string_view flag = arguments[i];
    if (flag == "--ros-args" || flag == "--") {
      is_ours = flag == "--ros-args";
    } else if (is_ours) {
      if (flag != "-r" && flag != "--remap" && flag != "-p" && flag != "--param") {
        throw UsageError(fmt::format("a unit does not take the ROS argument \"{}\"", flag));
      }
      apply_rule(settings, flag, ++i < arguments.size() ? arguments[i] : "");
    }
  }
  return settings;
}

void complain(const std::string& text) { fmt::print(stderr, "[ERROR] {}\n", text); }

int detail::run_process(int argc, const char* const* argv, const UnitHost::Factory& make) try {
  const UnitSettings settings = parse_ros_arguments({argv, static_cast<size_t>(argc)});
  // A robot drops a malformed message and goes on.
  Standalone world(complain, complain);
  const UnitHost host(world.bus(), settings, make);
  return world.scheduler().wait(Standalone::is_interrupted, forever) == Stop::Failed ? 1 : 0;
} catch (...) {
  complain(describe_current_exception());
  return 1;
}

}  // namespace rehearse
