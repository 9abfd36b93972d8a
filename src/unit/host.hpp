#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "rehearse/bus/names.hpp"
#include "rehearse/unit/clock.hpp"
#include "rehearse/unit/holder.hpp"
#include "rehearse/unit/inlet.hpp"

namespace rehearse {

class Unit;

/// What the outside decides about a unit, as ROS arguments do for a node.
struct UnitSettings {
  /// Replaces the name that the unit gives itself.
  std::optional<std::string> name = {};
  std::string ns = "/";
  std::map<std::string, std::string> remap = {};
  /// If set, the unit's time follows `/clock`, and is this until the first message.
  std::optional<Duration> sim_time = {};
  /// Whether log lines also go to standard error.
  bool echo_logs = false;
  /// Without them, messages reach the unit only by `Inlet::inject`.
  bool create_subscribers = true;
  /// Where its callbacks run, if not on the driver.
  Lane* lane = nullptr;
};

/// Runs one unit in a world, and owns it and all that it creates. Needs the world's lock held.
class UnitHost : public Resource {
 public:
  using Factory = std::function<std::unique_ptr<Unit>()>;

  /// Calls `make`, and passes on what it throws.
  UnitHost(Bus& bus, UnitSettings settings, const Factory& make);
  ~UnitHost() override;

  /// The host that is making a unit on this thread. Throws UsageError if there is none.
  static UnitHost& claim(std::string_view unit_name);

  Unit& unit() { return *unit_; }
  Bus& bus() { return bus_; }
  Holder& holder() { return holder_; }
  RosClock& clock() { return clock_; }
  Owner& owner() { return owner_; }
  [[nodiscard]] const UnitSettings& settings() const { return settings_; }
  [[nodiscard]] const std::shared_ptr<std::vector<Inlet*>>& inlets() const { return inlets_; }
  [[nodiscard]] const NodeName& node() const { return names_.node(); }

  /// The full name of a topic, service or action, after remapping.
  [[nodiscard]] std::string resolve(std::string_view name) const { return names_.resolve(name); }

  void log(LogLevel level, std::string_view text);

  /// Ends its tasks and closes all that it has made, so that not even its destructor is heard.
  void cut_off();

 private:
  void name_unit(std::string_view unit_name);

  Bus& bus_;
  UnitSettings settings_;
  Owner& owner_;
  Remapping names_;
  RosClock clock_;
  std::shared_ptr<std::vector<Inlet*>> inlets_ = std::make_shared<std::vector<Inlet*>>();
  Holder holder_;
  Lease<TopicWriter> rosout_;
  std::unique_ptr<Unit> unit_;
};

/// The name under which a node logs: "robot1.cleaner" for "/robot1/cleaner".
std::string logger_of(std::string node);

}  // namespace rehearse
