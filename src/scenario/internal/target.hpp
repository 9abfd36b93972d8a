#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "rehearse/scenario/internal/streams.hpp"

namespace rehearse {

/// A descriptor that has been bound to its stream and checked against the stream's type.
struct Target {
  KnownStream* known;
  Condition condition;
  std::optional<GoalStatus> status = {};
  std::optional<GoalId> goal = {};
  std::optional<Change> change = {};

  [[nodiscard]] const Stream& stream() const { return *known->stream; }

  /// Whether the event is of the right goal, if that matters.
  [[nodiscard]] bool concerns(const Event& event) const { return !goal || event.goal == *goal; }

  [[nodiscard]] bool accepts(const Event& event) const {
    return concerns(event) && (!status || event.status == *status) &&
           condition->test(FieldValue(event.payload));
  }

  /// `accepts`, but with Unknown for an event that a NaN decides.
  [[nodiscard]] RuleResult judge(const Event& event) const {
    if (!concerns(event) || (status && event.status != *status)) return RuleResult::Fails;
    return condition->judge(FieldValue(event.payload));
  }

  /// As `scan`, for an event that must not happen: it also stops at one that a NaN decides.
  const Event* scan_for_refuted(size_t& index) const;

  /// Moves `index` on to the first event from there that is accepted, and returns it. If there is
  /// none yet, `index` stays at the end, so that each event is tested once.
  const Event* scan(size_t& index) const;

  /// The index of the first event that a verb on this one stream may look at.
  [[nodiscard]] size_t start(Mark since) const;

  /// Where a verb that starts at `index` begins to look: after the event before that, and after
  /// `since`.
  [[nodiscard]] Mark mark_before(size_t index, Mark since) const {
    return {std::max(since.seq, index > 0 ? stream().events()[index - 1].seq : 0)};
  }

  /// Moves the cursors past the event at `index`.
  void consume(size_t index) const;

  [[nodiscard]] std::vector<Finding> explain(const Event& event) const;

  /// "mode = 2, speed > 0", or "any message".
  [[nodiscard]] std::string requirement() const;

  /// `message on "/robot/state": mode = 2`.
  [[nodiscard]] std::string summary() const;
};

}  // namespace rehearse
