#include <unistd.h>

#include <algorithm>
#include <deque>
#include <ranges>

#include <rclcpp/contexts/default_context.hpp>
#include <rclcpp/node.hpp>

#include "rehearse/kernel/strand.hpp"
#include "rehearse/ros/internal/host.hpp"
#include "rehearse/ros/internal/timers.hpp"
#include "rehearse/ros/internal/transforms.hpp"
#include "rehearse/ros/internal/warm_up.hpp"
#include "rehearse/ros/rmw/world.hpp"

namespace rehearse::ros {
namespace {

class Session : public RosSession {
 public:
  explicit Session(Run& run) : run_(run) {
    if (run.is_sim()) rmw::serve(run.bus());
    context_ = rclcpp::contexts::get_global_default_context();
    if (context_->is_valid()) {
      throw UsageError(
          "rclcpp was initialized outside the scenario, which does that itself. Remove "
          "rclcpp::init from main() and from SetUpTestSuite.");
    }
    std::vector<std::string> words = Arguments(run.settings().options, {}).words();
    // A file in ~/.ros/log for every run would help nobody.
    words.emplace_back("--disable-external-lib-logs");
    context_->init(static_cast<int>(words.size()), as_argv(words).data());
    on_shutdown_ = context_->add_on_shutdown_callback([this] {
      // A thread that a node started before it was adopted belongs to no launch, so it may be
      // any's.
      const bool is_stray = Host::current() == nullptr && gettid() != body_thread_;
      for (Host& host : hosts_)
        host.note_shutdown(&host == Host::current() || (is_stray && host.is_running()));
    });
  }

  Started start(Verb& verb, const Guest& guest, const LaunchOptions& options) override {
    if (!context_->is_valid()) throw UsageError("rclcpp has been shut down");
    if (!verb.is_in_body()) throw UsageError("only the scenario's body can launch an rclcpp node");
    if (run_.is_sim()) return hosts_.emplace_back(run_, options).start(verb, guest);

    // Hosted nodes share a participant. Once that knows our subscriptions, even what a constructor
    // publishes is heard.
    if (!anchor_) {
      anchor_ = std::make_shared<rclcpp::Node>("rehearse_hosts_" + std::to_string(getpid()),
                                               rclcpp::NodeOptions()
                                                   .use_global_arguments(false)
                                                   .enable_rosout(false)
                                                   .start_parameter_services(false)
                                                   .start_parameter_event_publisher(false));
    }
    await_discovery(verb, anchor_->get_fully_qualified_name(), options);
    Started started = hosts_.emplace_back(run_, options).start(verb, guest);
    if (!started.refusal) await_discovery(verb, started.hosting->name(), options);
    return started;
  }

  [[nodiscard]] size_t running() const override {
    return std::ranges::count_if(hosts_, &Host::is_running);
  }

  void check() override {
    is_checked_ = true;
    for (Host& host : hosts_) host.check();
  }

  [[nodiscard]] std::optional<std::string> find_unspun_node() const override {
    return rmw::find_unspun_node();
  }

  void follow_system_time() override { restart_system_timers(); }

  void shut_down() override {
    if (std::exchange(is_shut_down_, true)) return;
    run_.scheduler().unlocked([this] { context_->shutdown("the scenario has ended"); });
    context_->remove_on_shutdown_callback(on_shutdown_);
    for (Host& host : hosts_) host.join();
    // Detached threads that the shutdown has woken may still be using their nodes.
    if (run_.is_sim() && !hosts_.empty()) {
      Strand::current()->block({.what = "other threads"}, run_.scheduler().now() + Duration(1));
    }
    for (Host& host : std::views::reverse(hosts_)) host.destroy_node();
    anchor_.reset();
  }

  [[nodiscard]] std::vector<std::string> report() const override {
    std::vector<std::string> sections;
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
  void await_discovery(Verb& verb, const std::string& node, const LaunchOptions& options) {
    const Endpoint peer{.role = Role::Subscription,
                        .name = "",
                        .type = "",
                        .owner = "node " + node,
                        .is_local = false};
    verb.start_timeout(
        std::max<Duration>(options.startup_timeout, run_.settings().options.timeout));
    if (!verb.wait(
            [&] { return !context_->is_valid() || run_.bus().transport().is_connected(peer); })) {
      verb.fail_on_timeout(peer.owner + " does not respond to discovery.");
    }
  }

  Run& run_;
  pid_t body_thread_ = gettid();
  rclcpp::Context::SharedPtr context_;
  rclcpp::OnShutdownCallbackHandle on_shutdown_;
  /// In the live world, keeps the hosted nodes' participant alive from before the first is made.
  rclcpp::Node::SharedPtr anchor_;
  std::deque<Host> hosts_;
  Transforms transforms_;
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
