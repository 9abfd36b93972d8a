// A life that is all tasks: a coroutine, or a unit.

#include <optional>
#include <thread>

#include "rehearse/supervisor/internal/core.hpp"
#include "rehearse/supervisor/internal/hosted_instance.hpp"

namespace rehearse::detail {
namespace {

class TaskInstance : public HostedInstance {
 public:
  TaskInstance(Ward& ward, Lane* lane) : HostedInstance(ward, lane) {
    post("its start", [this] {
      const Recipe& recipe = node().recipe;
      const auto* worker = std::get_if<WorkerRecipe>(&recipe);
      worker != nullptr ? begin_worker(*worker) : begin_unit(std::get<UnitRecipe>(recipe));
    });
  }

  ~TaskInstance() override { destroy(); }

  void stop() override {
    note_stop();
    if (std::holds_alternative<UnitRecipe>(node().recipe)) return end_soon();
    if (!is_waiting_ || !wait_.ends_on_stop) return;
    alarm_->cancel();
    alarm_->post();
  }

  [[nodiscard]] bool has_shell() const override { return true; }

  void stall(bool is_stalled) override { scheduler().stall(*owner(), is_stalled); }

  void hog(Duration span) override {
    post("a hog", [&world = scheduler(), span] { world.hog(span); });
  }

  void crash(const std::string& cause) override {
    if (!note_crash(cause)) return;
    silence();
    end_soon();
  }

  void abandon() override {
    HostedInstance::abandon();
    if (owner() != nullptr) owner()->stopped = true;
  }

  void wait(const WorkerWait& wait) override {
    if (is_waiting_) throw UsageError("a worker can await only what its own Worker returns");
    const Duration deadline = deadline_of(wait);
    is_waiting_ = true;
    wait_ = wait;
    if (is_hurried(wait) || (wait.queue != nullptr && !wait.queue->messages.empty())) {
      alarm_->post();
    } else if (wait.span < forever) {
      alarm_->post_at(deadline);
    }
  }

  void note_message(const MessageQueue& queue) override {
    if (is_waiting_ && wait_.queue == &queue && !owner()->stopped) go_on();
  }

 private:
  void begin_unit(const UnitRecipe& recipe) {
    make_unit([&] { return recipe(belongings()); });
    if (ward() == nullptr) return;
    if (const std::optional<Span>& timeout = node().spec.beat_timeout) {
      pinger_.emplace(scheduler(), nullptr, *owner(), ping_period(*timeout), [this] { beat(); });
    }
    ward()->note_running(Change::Started);
    set_ready(true);
    ward()->note_up();
  }

  void begin_worker(const WorkerRecipe& recipe) {
    auto& self = make_worker<Worker>();
    if (ward() == nullptr) return;
    alarm_.emplace(scheduler(), *owner(), "its coroutine", [this] { go_on(); });
    task_.emplace(scheduler().unlocked([&] { return recipe(self, belongings()); }));
    if (ward() == nullptr) return;
    ward()->note_running(Change::Started);
    go_on();
    if (ward() != nullptr) ward()->note_up();
  }

  void go_on() {
    alarm_->cancel();
    is_waiting_ = false;
    Coroutine& coroutine = task_->promise();
    scheduler().unlocked([&] { coroutine.step(); });
    if (!coroutine.is_done()) return;
    coroutine.rethrow();
    finish();
  }

  /// It is not run again, and is destroyed on its own executor.
  void end_soon() {
    if (owner() != nullptr) owner()->stopped = true;
    post("its end", [this] { finish(); });
  }

  void finish() {
    destroy();
    end();
  }

  void destroy() {
    is_waiting_ = false;
    pinger_.reset();
    if (owner() != nullptr) owner()->stopped = true;
    silence();
    if (task_) scheduler().unlocked([this] { task_.reset(); });
    destroy_unit();
  }

  std::optional<Task<>> task_;
  std::optional<Job> alarm_;
  std::optional<Ticker> pinger_;
  WorkerWait wait_;
  bool is_waiting_ = false;
};

}  // namespace

std::unique_ptr<Instance> spawn_task(Ward& ward) {
  const ExecutorSlot* executor = ward.node().spec.executor;
  return std::make_unique<TaskInstance>(
      ward, executor != nullptr ? ward.core().lane_of(*executor) : nullptr);
}

}  // namespace rehearse::detail
