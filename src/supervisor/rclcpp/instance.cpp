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
  // Zenoh needs thread-local variables, and by then those of the main thread have been destroyed.
  (void)std::atexit([] { std::thread([] { rclcpp::shutdown(); }).join(); });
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

/// A parameter that is given and never declared is nearly always a typo.
void require_declarations(const NodeSpec& spec, const MadeNode& made) {
  const std::vector<std::string>& words = spec.ros_arguments;
  for (size_t i = 1; i < words.size() && made.has_parameter; ++i) {
    if (words[i - 1] != "-p" && words[i - 1] != "--param") continue;
    std::string name = words[i].substr(0, words[i].find(":="));
    name.erase(0, name.find(':') + 1);
    if (made.has_parameter(name)) continue;
    throw UsageError(
        "it was given the parameter \"" + name +
        "\", and has not declared it. To allow that, give it .allow_undeclared = true.");
  }
}

/// rclcpp's own lets an exception on one of its threads end the process.
class PoolExecutor : public rclcpp::executors::MultiThreadedExecutor {
 public:
  void spin() override {
    spinning = true;
    std::vector<std::future<void>> threads;
    threads.reserve(get_number_of_threads());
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
    join(thread_, [this] {
      if (executor_) executor_->cancel();
    });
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
    if (!is_frozen()) return stop();
    post("its end", [this] {
      belongings().forfeit();
      report_end();
    });
  }

  [[nodiscard]] bool is_frozen() const override {
    return has_crashed() && scheduler().is_virtual();
  }

  void abandon() override {
    Instance::abandon();
    if (is_frozen()) return;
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
    scheduler().run_as(shell(), "its thread", [&] {
      const auto owned = Scheduler::act_as(&thread_owner());
      await_discovery();
      if (ward() == nullptr) return;
      const rclcpp::NodeOptions options =
          options_for(node(), settings_for(node(), core().surroundings().unit_settings()));
      made_ = scheduler().unlocked(
          [&] { return std::get<RclcppRecipe>(node().recipe).make(options, belongings()); });
      await_discovery();
      spin();
      if (has_crashed()) return;
      if (enclosure_ && !node().spec.allow_undeclared) require_declarations(node().spec, made_);
      if (made_.wind_down && ward() != nullptr) scheduler().unlocked(made_.wind_down);
    });
    // It has been thawed as the scenario ends, and its graph may have gone.
    if (is_frozen()) return;
    is_spinning_ = false;
    std::shared_ptr<rclcpp::Executor> executor = std::move(executor_);
    scheduler().unlocked([&] {
      executor.reset();
      made_ = {};
    });
    end();
  }

  void await_discovery() {
    while (enclosure_ && !is_stopping() && !enclosure_->is_discovered())
      lane_.serve([this] { return is_stopping(); }, scheduler().now() + 2ms);
  }

  void spin() {
    if (node().spec.multi_threaded) {
      executor_ = std::make_shared<PoolExecutor>();
    } else {
      executor_ = std::make_shared<rclcpp::executors::SingleThreadedExecutor>();
    }
    const rclcpp::TimerBase::SharedPtr pinger = make_pinger();
    if (!made_.base->get_associated_with_executor_atomic()) executor_->add_node(made_.base);

    for (Change change = Change::Started; !is_stopping(); change = Change::Resumed) {
      is_spinning_ = true;
      ward()->note_running(change);
      set_ready(true);
      ward()->note_up();
      if (!is_stopping() && !should_pause_) scheduler().unlocked([this] { executor_->spin(); });
      is_spinning_ = false;
      if (is_stopping() || !should_pause_) return;
      ward()->note_paused();
      if (enclosure_) enclosure_->note_paused(true);
      lane_.serve([this] { return is_stopping() || !should_pause_; }, 2 * forever);
      if (enclosure_) enclosure_->note_paused(false);
    }
  }

  /// In the node's default group, so that a callback that does not return holds it up.
  rclcpp::TimerBase::SharedPtr make_pinger() {
    if (!node().spec.beat_timeout) return nullptr;
    auto ping = [this] {
      const std::lock_guard lock(scheduler());
      beat();
    };
    auto timer = std::make_shared<rclcpp::WallTimer<decltype(ping)>>(
        ping_period(*node().spec.beat_timeout), std::move(ping), made_.base->get_context());
    rclcpp::node_interfaces::NodeTimers(made_.base.get()).add_timer(timer, nullptr);
    return timer;
  }

  std::unique_ptr<Enclosure> enclosure_;
  /// It has no tasks, and is only where the thread waits.
  Lane& lane_;
  Job canceller_;
  std::shared_ptr<rclcpp::Executor> executor_;
  MadeNode made_;
  std::thread thread_;
  bool is_spinning_ = false;
  bool should_pause_ = false;
};

}  // namespace

std::unique_ptr<Instance> spawn_rclcpp_node(Ward& ward) {
  return std::make_unique<RclcppInstance>(ward);
}

}  // namespace rehearse::detail
