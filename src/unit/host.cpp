#include "rehearse/unit/host.hpp"

#include <algorithm>
#include <cstdio>
#include <utility>

#include <fmt/format.h>
#include <rcl_interfaces/msg/log.hpp>
#include <rosgraph_msgs/msg/clock.hpp>

#include "rehearse/bus/stamp.hpp"
#include "rehearse/unit/unit.hpp"

namespace rehearse {
namespace {

thread_local UnitHost* unclaimed_host = nullptr;

/// Matches any publisher of `/clock`, and is deep so that a busy unit's timers miss no step.
constexpr Qos clock_qos = {.depth = 1000, .reliability = Reliability::BestEffort};

}  // namespace

std::string logger_of(std::string node) {
  std::ranges::replace(node, '/', '.');
  return node.substr(1);
}

UnitHost::UnitHost(Bus& bus, UnitSettings settings, const Factory& make)
    : bus_(bus),
      settings_(std::move(settings)),
      owner_(bus.scheduler().add_owner("a unit")),
      names_({"unit", settings_.ns}, {}),
      clock_(bus.scheduler()),
      holder_(bus.scheduler(), settings_.lane) {
  owner_.lane = settings_.lane;
  unclaimed_host = this;
  try {
    unit_ = bus.scheduler().unlocked(make);
  } catch (...) {
    unclaimed_host = nullptr;
    owner_.stopped = true;
    throw;
  }
}

UnitHost::~UnitHost() {
  owner_.stopped = true;
  // Lets go of the tasks that were put aside.
  bus_.scheduler().resume(owner_);
  bus_.scheduler().unlocked([this] { unit_.reset(); });
}

void UnitHost::cut_off() {
  owner_.stopped = true;
  holder_.clear();
}

UnitHost& UnitHost::claim(std::string_view unit_name) {
  UnitHost* host = std::exchange(unclaimed_host, nullptr);
  if (host == nullptr) {
    throw UsageError(fmt::format(
        "unit \"{}\" needs a world. Make it with launch<T>() in a scenario, or run<T>() in main().",
        unit_name));
  }
  const std::lock_guard lock(host->bus_.scheduler());
  host->name_unit(unit_name);
  return *host;
}

void UnitHost::name_unit(std::string_view unit_name) {
  names_ = {{settings_.name.value_or(std::string(unit_name)), settings_.ns}, settings_.remap};
  owner_.name = "node " + node().full();

  rosout_ = holder_.make<TopicWriter>(bus_, owner_, resolve("/rosout"),
                                      type_of<rcl_interfaces::msg::Log>(), Qos::rosout());
  if (!settings_.sim_time) return;
  clock_.simulate(*settings_.sim_time);
  // Its time goes on while it is stalled or paused.
  Owner& timekeeper = bus_.scheduler().add_owner(owner_.name);
  timekeeper.lane = owner_.lane;
  holder_.make<TopicReader>(bus_, timekeeper, resolve("/clock"),
                            type_of<rosgraph_msgs::msg::Clock>(), clock_qos,
                            [this](const AnyMessage& message) { clock_.set(time_in(message)); });
}

void UnitHost::log(LogLevel level, std::string_view text) {
  rcl_interfaces::msg::Log line;
  line.stamp = to_stamp(bus_.scheduler().system_now());
  line.level = static_cast<uint8_t>(level);
  line.name = logger_of(node().full());
  line.msg = text;
  // A robot goes on when its log's disk is full.
  if (settings_.echo_logs)
    (void)std::fputs(fmt::format("[{}] [{}]: {}\n", to_text(level), line.name, text).c_str(),
                     stderr);
  rosout_.use([&](TopicWriter& writer) { writer.write(AnyMessage(std::move(line))); });
}

}  // namespace rehearse
