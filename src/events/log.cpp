#include "rehearse/events/log.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "rehearse/kernel/spelling.hpp"
#include "rehearse/message/convert.hpp"

namespace rehearse {
namespace {

size_t bytes_of(const Event& event) {
  constexpr size_t allocation_overhead = 32;
  return sizeof event + allocation_overhead + event.payload.type().footprint(event.payload.data());
}

}  // namespace

size_t Stream::index_after(uint64_t seq) const {
  if (events_.empty() || events_.back().seq <= seq) return events_.size();
  return std::ranges::upper_bound(events_, seq, {}, &Event::seq) - events_.begin();
}

Stream& EventLog::stream(EventKind kind, const std::string& name, const MessageType& type) {
  Stream*& found = index_[{kind, name, type.name()}];
  if (found == nullptr) found = &streams_.emplace_back(kind, name, type);
  if (found->type_ == &type) return *found;
  if (!type.is_compiled()) {
    require_same_definition(type, found->type());
  } else if (!found->type().is_compiled()) {
    require_same_definition(found->type(), type);
    found->type_ = &type;
    if (found->is_kept_) kept_bytes_ -= found->bytes_;
    resize(*found, 0);
    for (Event& event : found->events_) {
      event.payload = convert(event.payload, type);
      resize(*found, found->bytes_ + bytes_of(event));
    }
    if (found->is_kept_) charge(found->bytes_);
  }
  return *found;
}

void EventLog::keep(Stream& stream) {
  if (!std::exchange(stream.is_kept_, true)) charge(stream.bytes_);
}

void EventLog::filter(Stream& stream, Stream::Filter admits, const Stream::Filter& retains) {
  stream.admits_ = std::move(admits);
  std::deque<Event> retained;
  for (Event& event : stream.events_) {
    if (retains(event)) {
      retained.push_back(std::move(event));
    } else {
      resize(stream, stream.bytes_ - bytes_of(event));
    }
  }
  stream.events_ = std::move(retained);
}

void EventLog::record(Stream& stream, Event event) {
  // A failed run's report is about what led up to the failure, and its memory must stop growing.
  if (scheduler_.halted()) return;
  event.seq = ++last_seq_;
  event.kind = stream.kind_;
  event.name = stream.name_;
  event.sim_clock = sim_clock_;
  if (&event.payload.type() != stream.type_) event.payload = convert(event.payload, stream.type());
  for (const auto& sink : sinks_) sink(event);
  if (stream.admits_ && !stream.admits_(event)) return;

  const size_t bytes = bytes_of(event);
  stream.events_.push_back(std::move(event));
  resize(stream, stream.bytes_ + bytes);
  if (!stream.observers_.empty()) {
    // An observer may log events of its own, which can push this one out of the backlog.
    const Event latest = stream.events_.back();
    for (const Stream::Observer& observer : stream.observers_) observer(latest);
  }
  if (stream.is_kept_) {
    scheduler_.stir();
    return charge(bytes);
  }

  const bool has_overflowed =
      stream.lost_through_ > last_mark_.seq || bytes_ - kept_bytes_ > limits_.all_backlogs_bytes;
  const size_t most_bytes = has_overflowed ? limits_.overflowed_bytes : limits_.backlog_bytes;
  while ((stream.events_.size() > limits_.backlog_events && stream.observers_.empty()) ||
         (stream.bytes_ > most_bytes && stream.events_.size() > 1)) {
    resize(stream, stream.bytes_ - bytes_of(stream.events_.front()));
    stream.lost_through_ = stream.events_.front().seq;
    stream.events_.pop_front();
  }
}

void EventLog::resize(Stream& stream, size_t bytes) {
  bytes_ += bytes - std::exchange(stream.bytes_, bytes);
}

void EventLog::charge(size_t bytes) {
  kept_bytes_ += bytes;
  if (kept_bytes_ <= limits_.budget) return;
  const Stream& largest = *std::ranges::max_element(
      streams_, {}, [](const Stream& stream) { return stream.is_kept_ ? stream.bytes_ : 0; });
  scheduler_.fail(fmt::format(
      "the event log is over its memory budget of {}. The largest stream is \"{}\", with {} in {}. "
      "Watch less, or raise the scenario's .log_budget.",
      format_bytes(limits_.budget), largest.name_, format_bytes(largest.bytes_),
      count_of(largest.events_.size(), "event")));
}

std::string format_bytes(size_t bytes) {
  auto size = static_cast<double>(bytes);
  const char* unit = "B";
  for (const char* larger : {"KiB", "MiB", "GiB"}) {
    if (size < 1024) break;
    size /= 1024;
    unit = larger;
  }
  return fmt::format("{:.4g} {}", size, unit);
}

}  // namespace rehearse
