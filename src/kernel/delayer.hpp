#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string_view>
#include <utility>

#include "rehearse/kernel/policy.hpp"
#include "rehearse/kernel/scheduler.hpp"

namespace rehearse {

/// One step of a schedule.
struct Happening {
  enum class Kind : uint8_t {
    Message,  ///< It is delivered to `owner`, and `name` is the topic.
    Request,
    Response,
    Task,      ///< A task runs. `name` is its label.
    Thread,    ///< `strand` runs. `name` is what woke it, if that is known.
    Pause,     ///< `strand` goes on from a sync point. `name` says which: "locks a mutex".
    Scenario,  ///< A wait of the driver's ends.
  };

  Kind kind;
  const Owner* owner;
  std::string_view name = {};
  const Strand* strand = nullptr;
};

/// Follows a schedule. libc is the real one during its calls.
class Witness {
 public:
  Witness() = default;
  Witness(const Witness&) = delete;
  Witness& operator=(const Witness&) = delete;
  virtual ~Witness() = default;

  virtual void happens(const Happening& what, Duration now) = 0;
  /// `hold` counts the holds of the run, from 0. A paused thread calls this itself.
  virtual void is_held(uint64_t /*hold*/, const Happening& /*what*/, Duration /*now*/) {}
  virtual void is_let_go(uint64_t /*hold*/, Duration /*now*/) {}
};

/// Asks a policy about each turn, sync point and delivery of a virtual world, and keeps what it
/// holds back. A scheduler has one only if it has a policy or a witness.
class Delayer {
 public:
  explicit Delayer(Scheduler& scheduler);

  /// `link` stands for the sender and the receiver. If there is a delay, pass it to `hold`.
  Delay ask_about_delivery(uint64_t link);
  /// `deliver` may be called on any strand, so it must only queue or record.
  void hold(const Happening& what, const Delay& delay, std::function<void()> deliver);

  /// Call it just before `what` happens.
  void note(const Happening& what);

 private:
  friend class Scheduler;
  friend class Strand;

  struct Held {
    uint64_t number;
    uint32_t patience;
    /// A turn, or only its depth beside `deliver`.
    Scheduler::Turn turn;
    std::function<void()> deliver = {};
  };
  /// By when they are due, and then by rank.
  using Queue = std::multimap<std::pair<Duration, uint32_t>, Held>;

  /// Leaves first in the scheduler's queue the turn that goes next. If that queue is empty then,
  /// nothing more can happen at this instant.
  void bring_forward();
  /// Returns whether it has held the calling strand, which must then suspend.
  bool pause(Strand& self, const char* action, const void* code);
  void note(const Scheduler::Turn& turn);

  [[nodiscard]] bool is_empty() const { return held_.empty(); }
  [[nodiscard]] Duration next_due() const {
    return held_.empty() ? Duration::max() : held_.begin()->first.first;
  }

  [[nodiscard]] static Happening describe(const Scheduler::Turn& turn);
  /// Nothing may be late in time: the driver is about to look, or the run is over.
  [[nodiscard]] bool is_hurried() const;
  [[nodiscard]] uint32_t best_rival(size_t own_turns) const;
  /// `bound`, or 0 if nothing else would happen within it.
  [[nodiscard]] Duration if_contested(Duration bound, uint32_t rival) const;
  Delay ask(const Occasion& occasion);
  bool hold_first_turn();
  void keep(const Happening& what, const Delay& delay, Scheduler::Turn turn,
            std::function<void()> deliver = {});
  void let_go(Queue::iterator entry);
  void let_impatient_go();

  Scheduler& scheduler_;
  std::unique_ptr<Policy> own_policy_;
  Policy* policy_;
  Witness* witness_;
  Queue held_;
  uint64_t holds_ = 0;
  Duration instant_{};
  uint64_t holds_before_instant_ = 0;
  bool has_patience_ = false;
};

}  // namespace rehearse
