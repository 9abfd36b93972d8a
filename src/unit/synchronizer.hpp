#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "rehearse/bus/qos.hpp"
#include "rehearse/message/path.hpp"

namespace rehearse {

/// When a handler runs.
struct Sync {
  enum class Kind : uint8_t { All, Matching, Rate };

  /// When every required input has a message. It gets the newest of each.
  static Sync all() { return {}; }

  /// When every required input has a message with the same value in a field.
  static Sync equal(std::string field = "header.stamp") {
    return {Kind::Matching, std::move(field)};
  }

  /// The same, for stamps that are within `tolerance` of one another. Of the sets that it could
  /// make then, it takes the one whose stamps are nearest.
  static Sync approximate(Span tolerance, std::string field = "header.stamp") {
    return {Kind::Matching, std::move(field), tolerance};
  }

  /// The same, for a field that is a number.
  static Sync approximate(double tolerance, std::string field) {
    return {Kind::Matching, std::move(field), std::nullopt, tolerance};
  }

  /// Once per `period` of ROS time, if every required input has a message. It gets the newest.
  static Sync rate(Span period) { return {Kind::Rate, "", period}; }

  Kind kind = Kind::All;
  std::string field = {};
  /// The period, or the tolerance for a stamp.
  std::optional<Duration> span = {};
  std::optional<double> tolerance = {};
};

struct InputOptions {
  /// Its depth is how many messages wait while the unit is busy.
  Qos qos = {};
  /// The newest message stays for every later run. It takes no part in matching.
  bool cached = false;
  /// How many messages are kept to be matched (by default 10) or accumulated (1,000). Past that the
  /// oldest is dropped.
  std::optional<size_t> buffer = {};
  /// The field to match on, if this input has it under another path.
  std::optional<std::string> field = {};
};

/// An input or an output of a handler.
struct Port {
  enum class Kind : uint8_t { Input, Accumulated, Output };

  Kind kind;
  bool is_optional;
  std::string topic;
  const MessageType* type;
  InputOptions options;
};

/// Keeps a handler's inputs until they make a set.
class Synchronizer {
 public:
  /// The messages of one input for one run.
  using Batch = std::vector<AnyMessage>;

  /// Throws UsageError for inputs that it could never work with.
  Synchronizer(const Sync& sync, const std::vector<Port>& inputs);

  void add(size_t input, const AnyMessage& message);

  /// Removes a set, if there is one. Unless it runs at a rate, a set needs a message that is new.
  std::optional<std::vector<Batch>> take();

  /// Whether `take` could find another set with no new message.
  [[nodiscard]] bool may_have_more() const { return kind_ == Sync::Kind::Matching; }

  [[nodiscard]] size_t held(size_t input) const { return lanes_.at(input).held.size(); }

  /// How many messages of an input have left without having been in a set.
  [[nodiscard]] uint64_t dropped(size_t input) const { return lanes_.at(input).dropped; }

 private:
  /// Only equal texts match.
  using Key = std::pair<std::string, Number>;

  struct Held {
    AnyMessage message;
    Key key = {};
    bool is_used = false;
  };

  struct Lane {
    Port port;
    size_t capacity = 1;
    /// Set if its messages are matched.
    std::optional<FieldPath> field = {};
    std::deque<Held> held = {};
    uint64_t dropped = 0;

    void drop(size_t count);
    [[nodiscard]] std::optional<Key> key_of(const AnyMessage& message) const;
  };

  /// The least and the greatest key of a set.
  using Range = std::pair<Key, Key>;

  void add_lane(const Sync& sync, const Port& port);
  [[nodiscard]] std::optional<Range> nearest_range() const;
  [[nodiscard]] Batch take_match(Lane& lane, Range& range) const;

  Sync::Kind kind_;
  Number tolerance_;
  std::vector<Lane> lanes_;
  /// Those that are matched and required.
  size_t matched_lanes_ = 0;
  std::optional<Shape::Kind> key_kind_;
  bool has_news_ = false;
};

}  // namespace rehearse
