#pragma once

#include <utility>
#include <vector>

#include "rehearse/scenario/descriptor.hpp"

namespace rehearse {

/// The verbs across streams. Each has one timeout for the whole of it.
///
/// `expect_sequence`, `expect_workflow` and `expect_together` share one cursor, apart from those of
/// the streams, so a second call needs new events.
class OrderVerbs {
 public:
  /// Waits for an event for each step, each later than the one before.
  static std::vector<Event> expect_sequence(const std::vector<Descriptor>& steps,
                                            const WaitOptions& options = {},
                                            const Location& where = Location::current());

  /// `expect_sequence`, written with `given` and `then`.
  static std::vector<Event> expect_workflow(const std::vector<Step>& steps,
                                            const WaitOptions& options = {},
                                            const Location& where = Location::current());

  /// Waits until each descriptor has an event of its own, in any order. Returns them in the order
  /// of the descriptors.
  static std::vector<Event> expect_together(const std::vector<Descriptor>& descriptors,
                                            const WaitOptions& options = {},
                                            const Location& where = Location::current());

  /// Requires the first match of `earlier` to come before the first match of `later`. It ignores
  /// the cursors, and moves none. Returns the two in the order in which they happened.
  static std::pair<Event, Event> expect_before(const Descriptor& earlier, const Descriptor& later,
                                               const WaitOptions& options = {},
                                               const Location& where = Location::current());
  static std::pair<Event, Event> expect_after(const Descriptor& later, const Descriptor& earlier,
                                              const WaitOptions& options = {},
                                              const Location& where = Location::current());

  /// This point in the order of events, to pass as `.since`.
  static Mark mark(const Location& where = Location::current());
};

}  // namespace rehearse
