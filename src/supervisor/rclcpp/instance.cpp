// A life that is an rclcpp node, made and spun on a thread of its own.

#include <cstdlib>
#include <future>
#include <thread>

#include <rclcpp/executors/multi_threaded_executor.hpp>
#include <rclcpp/executors/single_threaded_executor.hpp>
#include <rclcpp/node.hpp>
#include <rclcpp/node_interfaces/node_timers.hpp>

#include "rehearse/kernel/lane.hpp"
#include "rehearse/supervisor/internal/core.hpp"

namespace rehearse::detail {
namespace {

using namespace std::chrono_literals;

/// For a program that has not done it itself. Signals stay the supervisor's.
void initialize_rclcpp() {
  if (rclcpp::ok()) return;
  rclcpp::init(0, nullptr, rclcpp::InitOptions(), rclcpp::SignalHandlerOptions::None);
  (void)std::atexit([] { rclcpp::shutdown(); });
}

rclcpp::NodeOptions options_for(const NodeRecord& node, const UnitSettings& settings) {
  const NodeName name(node.name, settings.ns);
  std::vector<std::string> words{"--ros-args"};
  words.insert(words.end(), node.spec.ros_arguments.begin(), node.spec.ros_arguments.end());
  words.insert(words.end(), {"-r", "__node:=" + name.name(), "-r", "__ns:=" + name.ns()});
  for (const auto& [from, to] : settings.remap)
    words.insert(words.end(), {"-r", (from + ":=").append(to)});
  if (settings.sim_time) words.insert(words.end(), {"-p", "use_sim_time:=true"});
  return rclcpp::NodeOptions().arguments(words);
}

/// rclcpp's own lets an exception on one of its threads end the process.
class PoolExecutor : public rclcpp::executors::MultiThreadedExecutor {
 public:
  void spin() override {
    spinning = true;
    std::vector<std::future<void>> threads;
    for (size_t i = 0; i < get_number_of_threads(); ++i) {
      threads.push_back(std::async(std::launch::async, [this, i] {
        try {
          run(i);
        } catch (...) {
          cancel();
          throw;
        }
      }));
    }
    for (std::future<void>& thread : threads) thread.get();
    spinning = false;
  }
};

class RclcppInstance : public Instance {
 public:
  explicit RclcppInstance(Ward& ward)
      : Instance(ward, nullptr),
        enclosure_(core().surroundings().enclose()),
        lane_(scheduler().add_lane()),
        canceller_(scheduler(), shell(), "its stop", [this] { interrupt(); }) {
    if (!enclosure_) initialize_rclcpp();
    const auto owned = Scheduler::act_as(&thread_owner());
    thread_ = std::thread([this] { live(); });
  }

  ~RclcppInstance() override {
    while (!is_over()) {
      if (executor_) executor_->cancel();
      scheduler().unlocked([] { std::this_thread::sleep_for(1ms); });
    }
    scheduler().unlocked([this] { thread_.join(); });
  }

  void stop() override {
    note_stop();
    interrupt();
  }

  void pause() override {
    should_pause_ = true;
    interrupt();
  }

  void resume() override {
    should_pause_ = false;
    lane_.wake();
  }

  [[nodiscard]] bool has_shell() const override { return enclosure_ != nullptr; }

  void stall(bool is_stalled) override { enclosure_->stall(is_stalled); }
  void hog(Duration span) override { enclosure_->hog(span); }

  void crash(const std::string& cause) override {
    if (!note_crash(cause)) return;
    if (enclosure_) enclosure_->crash();
    if (!scheduler().is_virtual()) return stop();
    post("its end", [this] {
      belongings().forfeit();
      report_end();
    });
  }

  void abandon() override {
    Instance::abandon();
    if (enclosure_) enclosure_->release();
    interrupt();
  }

 private:
  [[nodiscard]] const Owner& thread_owner() const {
    return enclosure_ ? enclosure_->owner() : shell();
  }

  /// A cancel that comes before the executor has begun to spin is lost, so it is repeated.
  void interrupt() {
    lane_.wake();
    if (!is_spinning_ || !(is_stopping() || should_pause_)) return;
    executor_->cancel();
    canceller_.post_at(scheduler().now() + 10ms);
  }

  void live() {
    const std::lock_guard lock(scheduler());
    MadeNode made;
    scheduler().run_as(shell(), "its thread", [&] {
      const auto owned = Scheduler::act_as(&thread_owner());
      await_discovery();
      if (ward() == nullptr) return;
      const rclcpp::NodeOptions options =
          options_for(node(), settings_for(node(), core().surroundings().unit_settings()));
      made = scheduler().unlocked(
          [&] { return std::get<RclcppRecipe>(node().recipe).make(options, belongings()); });
      await_discovery();
      spin(made);
    });
    is_spinning_ = false;
    std::shared_ptr<rclcpp::Executor> executor = std::move(executor_);
    scheduler().unlocked([&] {
      executor.reset();
      made = {};
    });
    end();
  }

  void await_discovery() {
    while (enclosure_ && !is_stopping() && !enclosure_->is_discovered())
      lane_.serve([this] { return is_stopping(); }, scheduler().now() + 2ms);
  }

  void spin(const MadeNode& made) {
    if (node().spec.multi_threaded) {
      executor_ = std::make_shared<PoolExecutor>();
    } else {
      executor_ = std::make_shared<rclcpp::executors::SingleThreadedExecutor>();
    }
    const rclcpp::TimerBase::SharedPtr pinger = make_pinger(made);
    if (!made.base->get_associated_with_executor_atomic()) executor_->add_node(made.base);

    for (Change change = Change::Started; !is_stopping(); change = Change::Resumed) {
      is_spinning_ = true;
      ward()->note_running(change);
      set_ready(true);
      ward()->note_up();
      if (!is_stopping() && !should_pause_) scheduler().unlocked([this] { executor_->spin(); });
      is_spinning_ = false;
      if (is_stopping() || !should_pause_) return;
      ward()->note_paused();
      lane_.serve([this] { return is_stopping() || !should_pause_; }, 2 * forever);
    }
  }

  /// In the node's default group, so that a callback that does not return holds it up.
  rclcpp::TimerBase::SharedPtr make_pinger(const MadeNode& made) {
    if (!node().spec.beat_timeout) return nullptr;
    auto ping = [this] {
      const std::lock_guard lock(scheduler());
      beat();
    };
    auto timer = std::make_shared<rclcpp::WallTimer<decltype(ping)>>(
        ping_period(*node().spec.beat_timeout), std::move(ping), made.base->get_context());
    rclcpp::node_interfaces::NodeTimers(made.base.get()).add_timer(timer, nullptr);
    return timer;
  }

  std::unique_ptr<Enclosure> enclosure_;
  /// It has no tasks, and is only where the thread waits.
  Lane& lane_;
  Job canceller_;
  std::shared_ptr<rclcpp::Executor> executor_;
  std::thread thread_;
  bool is_spinning_ = false;
  bool should_pause_ = false;
};

}  // namespace

std::unique_ptr<Instance> spawn_rclcpp_node(Ward& ward) {
  return std::make_unique<RclcppInstance>(ward);
}

}  // namespace rehearse::detail
