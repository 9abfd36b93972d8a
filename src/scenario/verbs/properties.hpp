#pragma once

#include <memory>
#include <optional>
#include <string>

#include "rehearse/scenario/descriptor.hpp"

namespace rehearse {

struct PropertyOptions {
  std::optional<Qos> qos = {};
  std::optional<std::string> ns = {};
  Mark since = {};
  /// For `never`, as for a refutation.
  bool allow_absent = false;
  /// By default a scenario fails if the property was never exercised, or in sim if it ends while an
  /// answer is still due. With this the report only says so.
  bool allow_inconclusive = false;
  /// For `never`, as for a refutation.
  bool allow_untaken = false;
};

struct RateOptions {
  std::optional<Qos> qos = {};
  std::optional<std::string> ns = {};
  /// How far the rate may be off, as a share of it.
  double tolerance = 0.1;
  /// The rate is measured over each run of this many intervals.
  size_t intervals = 10;
  bool allow_inconclusive = false;
};

/// For `never_silent`.
struct GapOptions {
  std::optional<Qos> qos = {};
  std::optional<std::string> ns = {};
  bool allow_inconclusive = false;
};

namespace detail {
class Monitor;
}  // namespace detail

/// It is checked until the scenario's body returns, whether or not this is kept.
class Property {
 public:
  explicit Property(std::shared_ptr<detail::Monitor> monitor) : monitor_(std::move(monitor)) {}

  /// Makes its last checks now, and no more after them.
  void stop() const;

 private:
  std::shared_ptr<detail::Monitor> monitor_;
};

/// The verbs that state what holds for the rest of the run. They do not wait, and move no cursor. A
/// violation fails the scenario as it happens, at the line of the property.
class PropertyVerbs {
 public:
  // These three also cover the events that have come already.

  /// Every event of the descriptor's stream meets its condition.
  static Property always(const Descriptor& event, const PropertyOptions& options = {},
                         const Location& where = Location::current());
  static Property never(const Descriptor& event, const PropertyOptions& options = {},
                        const Location& where = Location::current());
  /// After each `trigger` there is a `response`, `within` this ROS time. One response answers
  /// all the triggers before it.
  static Property whenever(const Descriptor& trigger, const Descriptor& response, Span within,
                           const PropertyOptions& options = {},
                           const Location& where = Location::current());

  // These two count from now.

  /// No more than `longest_gap` of ROS time passes without such an event.
  static Property never_silent(const Descriptor& event, Span longest_gap,
                               const GapOptions& options = {},
                               const Location& where = Location::current());
  static Property always_at_rate(const Descriptor& event, double hertz,
                                 const RateOptions& options = {},
                                 const Location& where = Location::current());
};

}  // namespace rehearse
