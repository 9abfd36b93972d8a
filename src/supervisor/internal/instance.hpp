#pragma once

#include <atomic>
#include <functional>
#include <future>
#include <memory>
#include <string>
#include <thread>

#include "rehearse/supervisor/internal/plan.hpp"

namespace rehearse::detail {

enum class Ending : uint8_t { Stopped, Returned, Crashed };

/// One life of a node. It begins by itself, and tells its Ward how it gets on. Members need the
/// world's lock held, and none of them waits.
class Instance : public Resource {
 public:
  ~Instance() override;

  // Each of these three is called only while it runs, or for `resume` while it is paused.
  virtual void stop() = 0;
  virtual void pause() = 0;
  virtual void resume() = 0;

  /// Whether it can be stalled, hogged and crashed.
  [[nodiscard]] virtual bool has_shell() const = 0;
  virtual void stall(bool /*is_stalled*/) {}
  virtual void hog(Duration /*span*/) {}
  /// Every kind does what it can for this, since an exception leads here.
  virtual void crash(const std::string& cause) = 0;

  /// The supervisor is closing. The Ward hears no more, and the destructor joins any thread.
  virtual void abandon();

  /// Whether destroying it will not wait for a user's code.
  [[nodiscard]] bool is_over() const { return is_over_; }
  /// Whether its thread never runs again, so that it can never be destroyed.
  [[nodiscard]] virtual bool is_frozen() const { return false; }
  /// Needs no lock.
  [[nodiscard]] bool is_stopping() const { return is_stopping_; }
  [[nodiscard]] Scheduler& scheduler() const { return scheduler_; }

  void beat();
  void set_ready(bool is_ready);

 protected:
  /// Its own tasks run on `lane`, or else on the driver.
  Instance(Ward& ward, Lane* lane);

  [[nodiscard]] const NodeRecord& node() const { return node_; }
  [[nodiscard]] Core& core() const { return core_; }
  [[nodiscard]] Belongings& belongings() const { return *belongings_; }
  /// The owner of what is done for it, which goes on while it is stalled.
  [[nodiscard]] Owner& shell() const { return shell_; }
  /// Null once it has been told of the end.
  [[nodiscard]] Ward* ward() const { return ward_; }

  void post(const char* label, std::function<void()> work);
  /// Makes an exception from the owner's tasks a crash, where the graph survives those.
  void guard(Owner& owner);

  void note_stop() { is_stopping_ = true; }
  /// Returns false if it has crashed already.
  bool note_crash(const std::string& cause);
  [[nodiscard]] bool has_crashed() const { return crash_cause_.has_value(); }

  /// Its code has ended: releases its belongings, and tells the Ward.
  void end();
  /// Waits for `end`, and calls `urge` meanwhile. It gives up the run if that takes too long.
  void join(std::thread& thread, const std::function<void()>& urge);
  /// Only tells the Ward.
  void report_end();

 private:
  Core& core_;
  Scheduler& scheduler_;
  const NodeRecord& node_;
  Ward* ward_;
  std::shared_ptr<Belongings> belongings_;
  Owner& shell_;
  std::atomic<bool> is_stopping_ = false;
  std::optional<std::string> crash_cause_;
  std::promise<void> over_;
  bool is_over_ = false;
};

/// Destroys it, unless it is frozen.
void dispose_of(std::unique_ptr<Instance> instance);

std::unique_ptr<Instance> spawn(Ward& ward);
/// For a coroutine or a unit.
std::unique_ptr<Instance> spawn_task(Ward& ward);
std::unique_ptr<Instance> spawn_thread(Ward& ward);

/// How often a unit or an rclcpp node is asked for a beat.
inline Duration ping_period(Duration beat_timeout) {
  return std::max(beat_timeout / 4, Duration(1));
}

}  // namespace rehearse::detail
