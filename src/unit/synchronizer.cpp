#include "rehearse/unit/synchronizer.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "rehearse/kernel/error.hpp"
#include "rehearse/message/time_field.hpp"

namespace rehearse {

Synchronizer::Synchronizer(const Sync& sync, const std::vector<Port>& inputs)
    : kind_(sync.kind),
      tolerance_(sync.span ? static_cast<Number>(sync.span->count()) : sync.tolerance.value_or(0)) {
  if (kind_ != Sync::Kind::Rate && inputs.empty()) {
    throw UsageError("with no input it would never run. Give it Sync::rate.");
  }
  for (const Port& port : inputs) {
    try {
      add_lane(sync, port);
    } catch (const UsageError& error) {
      throw UsageError(fmt::format("input \"{}\": {}", port.topic, error.what()));
    }
  }
  if (kind_ != Sync::Kind::Matching) return;
  if (!(tolerance_ >= 0)) throw UsageError("its tolerance is negative");
  if (matched_lanes_ == 0) {
    throw UsageError("it has nothing to match: every input is optional, cached or accumulated");
  }
}

void Synchronizer::add_lane(const Sync& sync, const Port& port) {
  const InputOptions& options = port.options;
  const bool accumulates = port.kind == Port::Kind::Accumulated;
  const bool is_matched = kind_ == Sync::Kind::Matching && !accumulates && !options.cached;
  if (accumulates && options.cached) throw UsageError("it cannot be both accumulated and cached");
  if (options.buffer == 0U) throw UsageError("its .buffer must be above zero");
  if (options.field && !is_matched) throw UsageError("it is not matched, so it takes no .field");
  if (options.buffer && !is_matched && !accumulates) {
    throw UsageError("only its newest message is kept, so it takes no .buffer");
  }
  Lane& lane = lanes_.emplace_back(Lane{port});
  if (accumulates) lane.capacity = options.buffer.value_or(1000);
  if (!is_matched) return;

  lane.capacity = options.buffer.value_or(10);
  const Shape key = lane.field.emplace(options.field.value_or(sync.field)).check(Shape(*port.type));
  const bool is_number = key.kind() == Shape::Kind::Number;
  const char* wanted = nullptr;
  if (!is_time(key) && !is_number && key.kind() != Shape::Kind::Text)
    wanted = "a stamp, a number or a string";
  if (sync.span && !is_time(key)) wanted = "a stamp, as its tolerance is a duration";
  if (sync.tolerance && !is_number) wanted = "a number, as its tolerance is";
  if (std::exchange(key_kind_, key.kind()).value_or(key.kind()) != key.kind())
    wanted = "what the other inputs have";
  if (wanted != nullptr) {
    throw UsageError(fmt::format("field \"{}\" is a {}, and must be {}", lane.field->text(),
                                 key.name(), wanted));
  }
  if (!port.is_optional) ++matched_lanes_;
}

void Synchronizer::Lane::drop(size_t count) {
  for (; count > 0; --count, held.pop_front()) dropped += held.front().is_used ? 0 : 1;
}

std::optional<Synchronizer::Key> Synchronizer::Lane::key_of(const AnyMessage& message) const {
  if (!field) return Key();
  const std::optional<FieldValue> value = field->find_in(FieldValue(message));
  if (!value) return std::nullopt;
  if (value->kind() == Shape::Kind::Text) return Key(value->text(), 0);
  if (value->kind() == Shape::Kind::Message) return Key("", time_of(*value).count());
  return std::isfinite(value->number()) ? std::optional(Key("", value->number())) : std::nullopt;
}

void Synchronizer::add(size_t input, const AnyMessage& message) {
  Lane& lane = lanes_.at(input);
  std::optional<Key> key = lane.key_of(message);
  if (!key) return (void)++lane.dropped;
  if (lane.held.size() == lane.capacity) lane.drop(1);
  lane.held.push_back({message, std::move(*key)});
  has_news_ = true;
}

/// Slides a window over all keys in their order, for the narrowest that has every required input.
std::optional<Synchronizer::Range> Synchronizer::nearest_range() const {
  std::vector<std::pair<const Key*, size_t>> keys;
  for (size_t i = 0; i < lanes_.size(); ++i) {
    if (!lanes_[i].field || lanes_[i].port.is_optional) continue;
    for (const Held& held : lanes_[i].held) keys.emplace_back(&held.key, i);
  }
  std::ranges::stable_sort(keys, [](const auto& a, const auto& b) { return *a.first < *b.first; });

  std::optional<Range> best;
  std::vector<size_t> counts(lanes_.size());
  size_t present = 0;
  auto low = keys.begin();
  for (const auto& [high, lane] : keys) {
    if (counts[lane]++ == 0) ++present;
    for (; present == matched_lanes_; ++low) {
      const Number spread = high->second - low->first->second;
      if (high->first == low->first->first && spread <= tolerance_ &&
          (!best || spread < best->second.second - best->first.second)) {
        best.emplace(*low->first, *high);
      }
      if (--counts[low->second] == 0) --present;
    }
  }
  return best;
}

/// Takes the message that widens `range` least, and drops those that came before it.
Synchronizer::Batch Synchronizer::take_match(Lane& lane, Range& range) const {
  const auto spread_with = [&](const Held& held) {
    if (held.key.first != range.first.first) return HUGE_VALL;
    return std::max(held.key, range.second).second - std::min(held.key, range.first).second;
  };
  const auto nearest = std::ranges::min_element(lane.held, {}, spread_with);
  if (nearest == lane.held.end() || spread_with(*nearest) > tolerance_) return {};
  range = {std::min(nearest->key, range.first), std::max(nearest->key, range.second)};
  nearest->is_used = true;
  Batch batch{nearest->message};
  lane.drop(nearest - lane.held.begin() + 1);
  return batch;
}

std::optional<std::vector<Synchronizer::Batch>> Synchronizer::take() {
  const auto is_missing = [](const Lane& lane) {
    return lane.held.empty() && !lane.port.is_optional;
  };
  if (std::ranges::any_of(lanes_, is_missing) || (kind_ == Sync::Kind::All && !has_news_)) {
    return std::nullopt;
  }
  std::optional<Range> range = nearest_range();
  if (kind_ == Sync::Kind::Matching && !range) return std::nullopt;

  has_news_ = false;
  std::vector<Batch> batches(lanes_.size());
  for (size_t i = 0; i < lanes_.size(); ++i) {
    Lane& lane = lanes_[i];
    if (lane.field) {
      batches[i] = take_match(lane, *range);
      continue;
    }
    for (Held& held : lane.held) {
      batches[i].push_back(held.message);
      held.is_used = true;
    }
    if (!lane.port.options.cached) lane.held.clear();
  }
  return batches;
}

}  // namespace rehearse
