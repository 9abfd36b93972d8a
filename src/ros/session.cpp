#include <unistd.h>

#include <algorithm>
#include <deque>
#include <future>
#include <ranges>

#include <rclcpp/node.hpp>

#include "rehearse/kernel/strand.hpp"
#include "rehearse/ros/internal/host.hpp"
#include "rehearse/ros/internal/live_endpoints.hpp"
#include "rehearse/ros/internal/timers.hpp"
#include "rehearse/ros/internal/transforms.hpp"
#include "rehearse/ros/internal/unspun.hpp"
#include "rehearse/ros/internal/warm_up.hpp"
#include "rehearse/ros/rmw/world.hpp"

namespace rehearse::ros {
namespace {

/// Whether we and the process of a node have matched one another's endpoints.
bool has_met(Run& run, const std::string& node) {
  const Endpoint peer{.role = Role::Subscription,
                      .name = "",
                      .type = "",
                      .owner = "node " + node,
                      .is_local = false};
  return !scenario_context()->is_valid() || run.bus().transport().is_connected(peer);
}

class HostEnclosure : public detail::Enclosure {
 public:
  HostEnclosure(Run& run, Host& host, std::string anchor)
      : run_(run), host_(host), anchor_(std::move(anchor)) {}
  ~HostEnclosure() override { host_.note_stopped(); }

  const Owner& owner() override { return host_.owner(); }

  bool is_discovered() override {
    const auto unowned = Scheduler::act_as(nullptr);
    return has_met(run_, host_.name().empty() ? anchor_ : host_.name());
  }

  void stall(bool is_stalled) override { host_.stall(is_stalled); }
  void hog(Duration span) override { host_.hog(span); }

  void crash() override { host_.cut_off(); }
  void note_paused(bool is_paused) override { host_.note_paused(is_paused); }

  void release() override {
    host_.abandon();
    host_.faults().release();
  }

 private:
  Run& run_;
  Host& host_;
  std::string anchor_;
};

class Session : public RosSession {
 public:
  explicit Session(Run& run) : run_(run) {
    if (run.is_sim()) rmw::serve(run.bus());
    context_ = scenario_context();
    if (context_->is_valid()) {
      throw UsageError(
          "rclcpp was initialized outside the scenario, which does that itself. Remove "
          "rclcpp::init from main() and from SetUpTestSuite.");
    }
    std::vector<std::string> words = Arguments(run.settings().options, {}).words();
    // A file in ~/.ros/log for every run would help nobody.
    words.emplace_back("--disable-external-lib-logs");
    context_->init(static_cast<int>(words.size()), as_argv(words).data());
  }

  Started start(Verb& verb, const Guest& guest, const LaunchOptions& options) override {
    if (!context_->is_valid()) throw UsageError("rclcpp has been shut down");
    if (!verb.is_in_body()) throw UsageError("only the scenario's body can launch an rclcpp node");
    if (run_.is_sim()) {
      // So that a node's timers count from the same instant under every seed.
      const auto hurried = run_.scheduler().hurry();
      return add_host(options).start(verb, guest);
    }

    await_discovery(verb, anchor(), options);
    Started started = add_host(options).start(verb, guest);
    if (!started.refusal) await_discovery(verb, started.hosting->name(), options);
    return started;
  }

  std::unique_ptr<detail::Enclosure> enclose() override {
    if (!context_->is_valid()) throw UsageError("rclcpp has been shut down");
    return std::make_unique<HostEnclosure>(run_, add_host(LaunchOptions()),
                                           run_.is_sim() ? "" : anchor());
  }

  [[nodiscard]] size_t running() const override {
    return std::ranges::count_if(hosts_, &Host::is_running);
  }

  void check() override {
    is_checked_ = true;
    for (Host& host : hosts_) host.check();
  }

  [[nodiscard]] std::optional<std::string> find_unspun_node() const override {
    return ros::find_unspun_node(run_.bus().graph());
  }

  [[nodiscard]] std::vector<UntakenInput> find_untaken_inputs() const override {
    if (!run_.is_sim()) return find_untaken_live_inputs(run_.bus().graph());
    std::vector<UntakenInput> inputs = rmw::find_untaken_inputs();
    for (const Host& host : hosts_) {
      if (host.is_running() && host.is_held_up())
        std::erase_if(
            inputs, [&](const UntakenInput& input) { return input.process == host.owner().name; });
    }
    return inputs;
  }

  void follow_system_time() override { restart_system_timers(); }

  void shut_down() override {
    if (std::exchange(is_shut_down_, true)) return;
    finish_callbacks();
    shut_down_context();
    if (on_shutdown_) context_->remove_pre_shutdown_callback(*on_shutdown_);
    for (Host& host : hosts_) {
      const Override joining(joining_, &host);
      if (host.is_frozen_for_good()) continue;
      run_.scheduler().unlocked([&] { host.shut_down(); });
      host.join();
    }
    // Detached threads that the shutdown has woken may still be using their nodes.
    if (run_.is_sim() && !hosts_.empty()) let_threads_run();
    for (Host& host : std::views::reverse(hosts_)) {
      if (!host.is_frozen_for_good()) host.destroy_node();
    }
    anchor_.reset();
  }

  [[nodiscard]] std::vector<std::string> report() const override {
    std::vector<std::string> sections;
    if (joining_ != nullptr) {
      sections.push_back("The scenario has ended, but node " + joining_->name() +
                         " does not stop. A callback or a loop of it has not returned." +
                         joining_->describe_sleeping_threads());
    }
    for (const Host& host : hosts_) {
      if (is_checked_ || !host.is_running()) continue;
      if (const auto problem = host.find_ignored_parameters())
        sections.push_back("Note: " + *problem);
    }
    if (std::string untaken = rmw::report_untaken(); !untaken.empty())
      sections.push_back(std::move(untaken));
    return sections;
  }

  void publish_transform(const geometry_msgs::msg::TransformStamped& transform, bool is_static,
                         const PublishOptions& options, const Location& where) override {
    transforms_.publish(transform, is_static, options, where);
  }

  geometry_msgs::msg::TransformStamped expect_transform(Verb& verb, const std::string& parent,
                                                        const std::string& child,
                                                        const Condition& condition,
                                                        const WaitOptions& options) override {
    return transforms_.expect(verb, parent, child, condition, options);
  }

 private:
  Host& add_host(const LaunchOptions& options) {
    // Not sooner: Humble orders these callbacks by address, and only now is the heap the fixed one.
    if (!on_shutdown_)
      on_shutdown_ = context_->add_pre_shutdown_callback([this] { shut_down_launches(); });
    return hosts_.emplace_back(run_, options);
  }

  /// The scenario's context is about to be shut down, and the launches' nodes depend on it.
  void shut_down_launches() {
    // A thread that a node started before it was adopted belongs to no launch, so it may be any's.
    const bool is_stray = Host::current() == nullptr && gettid() != body_thread_;
    for (Host& host : hosts_) {
      if (&host == Host::current() || (is_stray && host.is_running())) host.note_own_shutdown();
    }
    for (Host& host : std::views::reverse(hosts_)) {
      if (!host.is_frozen_for_good()) host.shut_down();
    }
  }

  void let_threads_run() {
    Strand::current()->block({.what = "other threads"}, run_.scheduler().now() + Duration(1));
  }

  /// Much of rclcpp throws once the context is shut down, so no callback should be running then.
  /// But one may be waiting for just that, so this does not wait long.
  void finish_callbacks() {
    for (Host& host : hosts_) {
      if (!host.is_frozen_for_good()) host.faults().release();
    }
    for (Host& host : hosts_) host.await_main_loop();
    const auto have_stopped = [this] {
      return std::ranges::count_if(hosts_, &Host::stop_spinning) == std::ssize(hosts_);
    };
    if (!context_->is_valid()) return;
    if (run_.is_sim()) {
      // A thread that is paused in the middle of its work may belong to any node.
      for (Host& host : hosts_) host.stop_spinning();
      if (!hosts_.empty()) let_threads_run();
      return;
    }
    constexpr int most_pauses = 500;
    for (int pauses = 0; pauses < most_pauses && !have_stopped(); ++pauses)
      run_.scheduler().unlocked([] { std::this_thread::sleep_for(std::chrono::milliseconds(1)); });
  }

  /// A node that has crashed in sim stays frozen. If it was adopted, rclcpp still calls its
  /// shutdown callbacks, and if one of those waits, as for a thread of the node's, it is thawed
  /// after all.
  void shut_down_context() {
    std::promise<void> done;
    std::jthread thawer;
    if (std::ranges::any_of(hosts_, &Host::is_frozen_for_good)) {
      thawer = std::jthread([this, shutdown = done.get_future()] {
        if (shutdown.wait_for(std::chrono::seconds(1)) == std::future_status::ready) return;
        for (Host& host : hosts_) host.faults().release();
      });
    }
    run_.scheduler().unlocked([this] { context_->shutdown("the scenario has ended"); });
    done.set_value();
  }

  /// Hosted nodes share a participant. Once that knows our subscriptions, even what a constructor
  /// publishes is heard. Returns the name of a node that keeps it alive.
  std::string anchor() {
    if (!anchor_) {
      anchor_ = std::make_shared<rclcpp::Node>("rehearse_hosts_" + std::to_string(getpid()),
                                               rclcpp::NodeOptions()
                                                   .use_global_arguments(false)
                                                   .enable_rosout(false)
                                                   .start_parameter_services(false)
                                                   .start_parameter_event_publisher(false));
    }
    return anchor_->get_fully_qualified_name();
  }

  void await_discovery(Verb& verb, const std::string& node, const LaunchOptions& options) {
    verb.start_timeout(
        std::max<Duration>(options.startup_timeout, run_.settings().options.timeout));
    if (!verb.wait([&] { return has_met(run_, node); }))
      verb.fail_on_timeout("node " + node + " does not respond to discovery.");
  }

  Run& run_;
  pid_t body_thread_ = gettid();
  rclcpp::Context::SharedPtr context_;
  std::optional<rclcpp::PreShutdownCallbackHandle> on_shutdown_;
  rclcpp::Node::SharedPtr anchor_;
  std::deque<Host> hosts_;
  Transforms transforms_;
  Host* joining_ = nullptr;
  bool is_checked_ = false;
  bool is_shut_down_ = false;
};

RosSession& open_session(Run& run) {
  static auto& sessions = *new std::deque<Session>;
  return sessions.emplace_back(run);
}

constexpr RosPlugin plugin{warm_up, open_session, rmw::stop_serving};

[[gnu::constructor]] void plug_in() { ros_plugin = &plugin; }

}  // namespace
}  // namespace rehearse::ros
