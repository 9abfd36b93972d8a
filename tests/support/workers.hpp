#pragma once

// Small workers, and what tests of supervised graphs share.

#include <atomic>
#include <memory>
#include <thread>

#include "support/common.hpp"

namespace rehearse::test {

using Kind = NodeFault::Kind;

/// For a timeout that is not meant to pass, even in real time on a busy machine.
inline constexpr Duration amply = 20s;

inline Task<> idle(Worker& self) {
  self.set_ready();
  co_await self.stop_requested();
}

inline Task<> never_ready(Worker& self) { co_await self.stop_requested(); }

inline Task<> never_stops(Worker& self) { co_await self.delay(forever); }

inline Task<> beating(Worker& self) {
  while (co_await self.tick(10ms)) self.beat();
}

/// Publishes 1, 2, 3 and so on, at 100 Hz.
inline Task<int> count_up(Worker& self, Publisher<Int32> out) {
  int count = 0;
  for (; co_await self.tick(10ms); self.beat()) out.publish(number(++count));
  co_return count;
}

inline Task<> borrowing(Worker& self, int& resource) {
  ++resource;
  co_await self.stop_requested();
}

/// Calls a function when it is destroyed.
inline std::shared_ptr<void> on_destruction(std::function<void()> function) {
  return {nullptr, [function = std::move(function)](void* /*null*/) { function(); }};
}

inline Supervisor& quietly(Graph& graph) {
  return Scenario::supervise(graph, {.echo_logs = false});
}

/// Supervises the graph, and brings it up.
inline Supervisor& up(Graph& graph) {
  Supervisor& supervisor = quietly(graph);
  supervisor.start();
  return supervisor;
}

inline Descriptor stopping(const std::string& name) { return node_event(name, Change::Stopping); }

}  // namespace rehearse::test

#define EXPECT_FAULT(result, node_name, fault_kind, gate_name) \
  EXPECT_THAT((result).error(), testing::FieldsAre(node_name, fault_kind, gate_name, testing::_))
