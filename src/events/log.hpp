#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "rehearse/events/event.hpp"
#include "rehearse/kernel/scheduler.hpp"

namespace rehearse {

/// The events of one kind and type under one name, oldest first.
///
/// A kept stream holds every event from then on. Any other holds only a backlog of the latest.
class Stream {
 public:
  using Filter = std::function<bool(const Event&)>;
  using Observer = std::function<void(const Event&)>;

  Stream(EventKind kind, std::string name, const MessageType& type)
      : kind_(kind), name_(std::move(name)), type_(&type) {}

  [[nodiscard]] EventKind kind() const { return kind_; }
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const MessageType& type() const { return *type_; }
  [[nodiscard]] const std::deque<Event>& events() const { return events_; }
  [[nodiscard]] bool is_kept() const { return is_kept_; }

  /// The seq of the last event that fell out of the backlog, or 0.
  [[nodiscard]] uint64_t lost_through() const { return lost_through_; }

  /// The index of the first event after `seq`, which may be `events().size()`.
  [[nodiscard]] size_t index_after(uint64_t seq) const;

  /// `observer` sees each event from now on, whether or not the stream is kept. The backlog is then
  /// limited only in bytes.
  void observe(Observer observer) { observers_.push_back(std::move(observer)); }

 private:
  friend class EventLog;

  EventKind kind_;
  std::string name_;
  const MessageType* type_;
  std::deque<Event> events_;
  size_t bytes_ = 0;
  uint64_t lost_through_ = 0;
  bool is_kept_ = false;
  Filter admits_;
  std::vector<Observer> observers_;
};

struct LogLimits {
  /// Bytes for all kept streams together. Past it the run fails.
  size_t budget = size_t{1} << 30;
  /// The backlog of each stream that is not kept ends at whichever of these it reaches first.
  size_t backlog_events = 10'000;
  size_t backlog_bytes = size_t{32} << 20;
  /// Past this, for all backlogs together, the next stream to get an event overflows.
  size_t all_backlogs_bytes = size_t{64} << 20;
  /// In place of `backlog_bytes`, once the backlog has overflowed, unless a mark has been set
  /// since. Without one no verb can use it, and freeing large messages at once lets the next reuse
  /// memory that is cached.
  size_t overflowed_bytes = size_t{1} << 20;
};

/// Puts all events in one order and stores them by stream. Needs the world's lock held.
class EventLog {
 public:
  EventLog(Scheduler& scheduler, LogLimits limits) : scheduler_(scheduler), limits_(limits) {}

  /// Finds or makes a stream. It lives as long as the log. One that has a bag's definition of the
  /// type changes to the compiled one, events and all. Throws UsageError if the two differ.
  Stream& stream(EventKind kind, const std::string& name, const MessageType& type);

  [[nodiscard]] bool has(EventKind kind, const std::string& name, const MessageType& type) const {
    return index_.contains({kind, name, type.name()});
  }

  /// Keeps the stream from now on, backlog included.
  void keep(Stream& stream);
  /// `admits` decides which of the events to come belong to a stream that is not kept yet, and
  /// `retains` which of the backlog's do.
  void filter(Stream& stream, Stream::Filter admits, const Stream::Filter& retains);

  /// Gives `event` its seq, kind and name, and stores it. Its time and payload must be set.
  void record(Stream& stream, Event event);

  /// `sink` sees every event from now on, kept or not.
  void add_sink(std::function<void(const Event&)> sink) { sinks_.push_back(std::move(sink)); }

  [[nodiscard]] uint64_t last_seq() const { return last_seq_; }
  /// The point after all events so far.
  Mark mark() { return last_mark_ = {last_seq_}; }
  /// The seq for something that happens now and is no event. It is after every mark so far.
  uint64_t seq_of_now() { return last_seq_ == last_mark_.seq ? ++last_seq_ : last_seq_; }

  /// Events from now on are stamped with this.
  void set_sim_clock(const SimClockReading& reading) { sim_clock_ = reading; }
  [[nodiscard]] const SimClockReading& sim_clock() const { return sim_clock_; }

  [[nodiscard]] const LogLimits& limits() const { return limits_; }

  /// In the order in which they were made.
  [[nodiscard]] const std::deque<Stream>& streams() const { return streams_; }

 private:
  void charge(size_t bytes);
  void resize(Stream& stream, size_t bytes);

  Scheduler& scheduler_;
  LogLimits limits_;
  std::deque<Stream> streams_;
  std::map<std::tuple<EventKind, std::string, std::string>, Stream*> index_;
  std::vector<std::function<void(const Event&)>> sinks_;
  /// Of all streams, kept or not.
  size_t bytes_ = 0;
  size_t kept_bytes_ = 0;
  uint64_t last_seq_ = 0;
  Mark last_mark_;
  SimClockReading sim_clock_;
};

/// "512 B", "1.5 MiB".
std::string format_bytes(size_t bytes);

}  // namespace rehearse
