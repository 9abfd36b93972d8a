// A life that is a hand-written thread. The thread is its own executor while it waits.

#include <thread>

#include "rehearse/kernel/lane.hpp"
#include "rehearse/supervisor/internal/core.hpp"
#include "rehearse/supervisor/internal/hosted_instance.hpp"

namespace rehearse::detail {
namespace {

/// Unwinds a thread that goes on waiting after its graph has gone.
struct Abandoned {};

class ThreadInstance : public HostedInstance {
 public:
  explicit ThreadInstance(Ward& ward) : HostedInstance(ward, &ward.core().scheduler().add_lane()) {
    const auto owned = Scheduler::act_as(&shell());
    thread_ = std::thread([this] { live(); });
  }

  ~ThreadInstance() override {
    join(thread_, [] {});
  }

  void stop() override {
    note_stop();
    shell().lane->wake();
  }

  [[nodiscard]] bool has_shell() const override { return false; }

  void crash(const std::string& cause) override {
    note_crash(cause);
    silence();
    stop();
  }

  void abandon() override {
    HostedInstance::abandon();
    if (owner() != nullptr) owner()->stopped = true;
    shell().lane->wake();
  }

  void wait(const WorkerWait& wait) override {
    Lane& lane = *shell().lane;
    if (std::this_thread::get_id() != thread_.get_id() || lane.is_in_task())
      throw UsageError("only the node's own thread can wait, and not in a callback");
    const Duration deadline = deadline_of(wait);
    if (is_hurried(wait)) return;
    if (ward() == nullptr) throw Abandoned{};
    const bool was_stopping = is_stopping();
    const auto is_cut_short = [&] { return ward() == nullptr || is_stopping() != was_stopping; };
    const auto has_message = [&] { return wait.queue != nullptr && !wait.queue->messages.empty(); };
    lane.serve([&] { return is_cut_short() || has_message(); }, deadline);
    lane.serve([&] { return is_cut_short() || !is_parked(); }, 2 * forever);
  }

 private:
  void live() {
    const std::lock_guard lock(scheduler());
    scheduler().run_as(shell(), "its thread", [this] {
      auto& self = make_worker<ThreadWorker>();
      if (ward() == nullptr) return;
      ward()->note_running(Change::Started);
      ward()->note_up();
      try {
        scheduler().unlocked([&] { std::get<ThreadRecipe>(node().recipe)(self, belongings()); });
      } catch (const Abandoned&) {
        return;
      }
    });
    destroy_unit();
    end();
  }

  std::thread thread_;
};

}  // namespace

std::unique_ptr<Instance> spawn_thread(Ward& ward) {
  return std::make_unique<ThreadInstance>(ward);
}

}  // namespace rehearse::detail
