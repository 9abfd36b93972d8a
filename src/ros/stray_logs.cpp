// ROS 2 puts on /rosout only what a node's own logger says, and from Jazzy on its children. A
// refutation would miss the errors of every other logger, so the scenario publishes those itself.

#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <memory>

#include <rcl/logging.h>
#include <rcl_interfaces/msg/log.hpp>

#include "rehearse/bus/stamp.hpp"
#include "rehearse/kernel/loader.hpp"
#include "rehearse/kernel/strand.hpp"
#include "rehearse/ros/internal/host.hpp"
#include "rehearse/ros/rmw/internal/entry.hpp"

namespace rehearse::ros {
namespace {

using rcl_interfaces::msg::Log;

bool is_from_a_node(std::string_view logger) {
  if (logger == "rcl" || logger.starts_with("rcl.") || logger.starts_with("rmw_")) return false;
  Host* host = Host::current();
  return host != nullptr ? host->faults().admit_output(false) : Strand::current() != nullptr;
}

void publish_stray(Run& run, const Log& line) {
  const auto write = [&run, line] {
    if (run.scheduler().halted()) return;
    run.outlet("/rosout", type_of<Log>()).writer_for(Qos::rosout()).write(AnyMessage(line));
  };
  // The caller holds rclcpp's lock on logging, which in real time must not come before the world's.
  if (!run.is_sim()) return run.scheduler().mailbox().put(write);
  const std::lock_guard lock(run.scheduler());
  write();
}

}  // namespace
}  // namespace rehearse::ros

extern "C" void rcl_logging_multiple_output_handler(const rcutils_log_location_t* location,
                                                    int severity, const char* name,
                                                    rcutils_time_point_value_t timestamp,
                                                    const char* format, va_list* args) {
  using namespace rehearse;
  static const auto next =
      hidden(rcl_logging_multiple_output_handler, "rcl_logging_multiple_output_handler");
  // Each of rcl's handlers formats a copy of `args`.
  const uint64_t before = rehearse::rmw::publishes_of_this_thread;
  next(location, severity, name, timestamp, format, args);
  Run* run = Run::current();
  if (run == nullptr || rehearse::rmw::publishes_of_this_thread != before ||
      !ros::is_from_a_node(name))
    return;

  char* text = nullptr;
  if (vasprintf(&text, format, *args) < 0) return;
  const std::unique_ptr<char, void (*)(void*)> owned(text, std::free);
  ros::publish_stray(*run, ros::Log()
                               .set__stamp(to_stamp(Duration(timestamp)))
                               .set__level(severity)
                               .set__name(name)
                               .set__msg(text));
}
