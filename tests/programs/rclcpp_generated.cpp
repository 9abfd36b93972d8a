// One process of a generated program: plain rclcpp, with none of Rehearse's runtime. The scenario
// calls its services to make it take its next step, and to ask what it has seen.

#include <unistd.h>

#include <map>
#include <set>
#include <sstream>

#include <cleaner_msgs/action/navigate.hpp>
#include <rclcpp/rclcpp.hpp>
#include <rclcpp/version.h>
#include <rclcpp_action/rclcpp_action.hpp>
#include <std_msgs/msg/int32.hpp>
#include <std_srvs/srv/trigger.hpp>

#include "differential/program.hpp"

namespace rehearse::differential {
namespace {

using cleaner_msgs::action::Navigate;
using std_msgs::msg::Int32;
using std_srvs::srv::Trigger;

/// What a goal's `x` asks of the server.
enum GoalKind : uint8_t { Succeed = 1, Abort, Reject, AwaitCancel };

GoalKind kind_of(const Navigate::Goal& goal) { return static_cast<GoalKind>(goal.x); }

/// An entity that exists. It writes what it has seen into `facts`.
struct Made {
  std::map<std::string, std::string> facts;
  std::vector<std::shared_ptr<void>> parts;
  std::function<void(size_t count)> send;
  std::function<void()> update = [] {};
  rclcpp::CallbackGroup::SharedPtr group;

  template <class T>
  std::shared_ptr<T> keep(std::shared_ptr<T> part) {
    parts.push_back(part);
    return part;
  }
};

rclcpp::QoS qos_of(const Entity& entity) {
  return rclcpp::QoS(rclcpp::QoSInitialization::from_rmw(entity.qos), entity.qos);
}

#if RCLCPP_VERSION_MAJOR >= 28
rclcpp::QoS service_qos_of(const Entity& entity) { return qos_of(entity); }
#else
rmw_qos_profile_t service_qos_of(const Entity& entity) { return entity.qos; }
#endif

template <class Options>
Options topic_options(const Entity& entity, Made& made) {
  Options options;
  options.use_intra_process_comm = entity.is_intra_process ? rclcpp::IntraProcessSetting::Enable
                                                           : rclcpp::IntraProcessSetting::Disable;
  options.event_callbacks.incompatible_qos_callback = [&made](auto& /*event*/) {
    made.facts["incompatible"] = "yes";
  };
  options.event_callbacks.deadline_callback = [&made](auto& /*event*/) {
    made.facts["deadline"] = "missed";
  };
  return options;
}

void make_publisher(rclcpp::Node& node, const Entity& entity, Made& made, int& counter) {
  auto options = topic_options<rclcpp::PublisherOptions>(entity, made);
  // On a busy machine, an automatic lease may end for a moment too.
  if (entity.qos.liveliness == RMW_QOS_POLICY_LIVELINESS_MANUAL_BY_TOPIC)
    options.event_callbacks.liveliness_callback = [&made](auto& /*event*/) {
      made.facts["liveliness"] = "lost";
    };
  auto* publisher =
      made.keep(node.create_publisher<Int32>(entity.name, qos_of(entity), options)).get();
  made.send = [publisher, &counter](size_t count) {
    while (count-- > 0) publisher->publish(Int32().set__data(++counter));
  };
  made.update = [publisher, &made] {
    made.facts["matched"] = std::to_string(publisher->get_subscription_count());
  };
}

void make_subscription(rclcpp::Node& node, const Entity& entity, Made& made) {
  auto options = topic_options<rclcpp::SubscriptionOptions>(entity, made);
  options.callback_group = made.group =
      node.create_callback_group(rclcpp::CallbackGroupType::MutuallyExclusive, !entity.is_held);
  options.ignore_local_publications = entity.ignores_local_publications;
  options.content_filter_options = {entity.filter, {"2"}};
  options.event_callbacks.liveliness_callback = [&made](auto& event) {
    made.facts["alive"] = std::to_string(event.alive_count);
    made.facts["not alive"] = std::to_string(event.not_alive_count);
  };
  // ROS 2 gives no order to the messages of different publishers.
  const auto heard = std::make_shared<std::multiset<int>>();
  const auto on_message = [heard](const Int32& message) { heard->insert(message.data); };
  auto* subscription =
      made.keep(node.create_subscription<Int32>(entity.name, qos_of(entity), on_message, options))
          .get();
  made.update = [subscription, heard, &made] {
    made.facts["matched"] = std::to_string(subscription->get_publisher_count());
    made.facts["filtered"] = subscription->is_cft_enabled() ? "yes" : "";
    made.facts["heard"].clear();
    for (const int value : *heard) made.facts["heard"] += " " + std::to_string(value);
  };
}

void make_server(rclcpp::Node& node, const Entity& entity, Made& made) {
  const auto answer = [&made](Trigger::Request::SharedPtr /*request*/,
                              Trigger::Response::SharedPtr /*response*/) {
    made.facts["requests"] += "+";
  };
  made.keep(node.create_service<Trigger>(entity.name, answer, service_qos_of(entity)));
}

void make_client(rclcpp::Node& node, const Entity& entity, Made& made) {
  auto* client = made.keep(node.create_client<Trigger>(entity.name, service_qos_of(entity))).get();
  made.send = [client, &made](size_t count) {
    while (count-- > 0) {
      client->async_send_request(std::make_shared<Trigger::Request>(),
                                 [&made](rclcpp::Client<Trigger>::SharedFuture /*response*/) {
                                   made.facts["responses"] += "+";
                                 });
    }
  };
  made.update = [client, &made] { made.facts["ready"] = client->service_is_ready() ? "yes" : ""; };
}

void make_action_server(rclcpp::Node& node, const Entity& entity, Made& made) {
  using Handle = std::shared_ptr<rclcpp_action::ServerGoalHandle<Navigate>>;
  const auto open_goals = std::make_shared<std::vector<Handle>>();
  made.keep(rclcpp_action::create_server<Navigate>(
      &node, entity.name,
      [&made](const auto& /*id*/, const auto& goal) {
        made.facts["goals"] += "+";
        return kind_of(*goal) == Reject ? rclcpp_action::GoalResponse::REJECT
                                        : rclcpp_action::GoalResponse::ACCEPT_AND_EXECUTE;
      },
      [](const Handle& /*goal*/) { return rclcpp_action::CancelResponse::ACCEPT; },
      [open_goals](const Handle& goal) {
        goal->publish_feedback(std::make_shared<Navigate::Feedback>());
        if (kind_of(*goal->get_goal()) == Succeed)
          goal->succeed(std::make_shared<Navigate::Result>());
        if (kind_of(*goal->get_goal()) == Abort) goal->abort(std::make_shared<Navigate::Result>());
        if (kind_of(*goal->get_goal()) == AwaitCancel) open_goals->push_back(goal);
      }));
  made.update = [open_goals] {
    std::erase_if(*open_goals, [](const Handle& goal) {
      if (goal->is_canceling()) goal->canceled(std::make_shared<Navigate::Result>());
      return !goal->is_active();
    });
  };
}

void make_action_client(rclcpp::Node& node, const Entity& entity, Made& made) {
  auto* client = made.keep(rclcpp_action::create_client<Navigate>(&node, entity.name)).get();
  made.send = [client, &made](size_t kind) {
    rclcpp_action::Client<Navigate>::SendGoalOptions options;
    options.goal_response_callback = [client, kind, &made](const auto& goal) {
      made.facts["goals"] += goal ? " accepted" : " rejected";
      if (goal && kind == AwaitCancel) client->async_cancel_goal(goal);
    };
    options.result_callback = [&made](const auto& result) {
      made.facts["results"] += " " + std::to_string(static_cast<int>(result.code));
    };
    client->async_send_goal(Navigate::Goal().set__x(static_cast<double>(kind)), options);
  };
  made.update = [client, &made] {
    made.facts["ready"] = client->action_server_is_ready() ? "yes" : "";
  };
}

class Process {
 public:
  Process() {
    program_ = generate(control_->declare_parameter("seed", 0));
    index_ = control_->declare_parameter("index", 0);
    for (const char* name : {"a", "b"})
      executor_.add_node(nodes_.emplace_back(make_node("node" + std::to_string(index_) + name)));
    serve("step", [this] { return take_next_step(), std::string(); });
    serve("look", [this] { return describe(); });
    executor_.add_node(control_);
  }

  void spin() { executor_.spin(); }

 private:
  /// With few endpoints of its own, so that discovery is quick.
  static rclcpp::Node::SharedPtr make_node(const std::string& name) {
    return std::make_shared<rclcpp::Node>(name, rclcpp::NodeOptions()
                                                    .enable_rosout(false)
                                                    .start_parameter_services(false)
                                                    .start_parameter_event_publisher(false));
  }

  void serve(const std::string& name, std::function<std::string()> answer) {
    services_.push_back(control_->create_service<Trigger>(
        "/process" + std::to_string(index_) + "/" + name,
        [answer = std::move(answer)](Trigger::Request::SharedPtr /*request*/,
                                     Trigger::Response::SharedPtr response) {
          response->message = answer();
        }));
  }

  void take_next_step() {
    while (program_.steps.at(next_step_).process != index_) ++next_step_;
    const Step& step = program_.steps[next_step_++];
    const Entity& entity = program_.entities[step.entity];
    rclcpp::Node& node = *nodes_[entity.node];
    Made& made = made_[step.entity];
    if (step.kind == Step::Kind::Create) create(node, entity, made);
    if (step.kind == Step::Kind::Send) made.send(step.count);
    if (step.kind == Step::Kind::Release)
      executor_.add_callback_group(made.group, node.get_node_base_interface());
    if (step.kind == Step::Kind::Destroy) {
      made.update = [] {};
      made.parts.clear();
    }
  }

  void create(rclcpp::Node& node, const Entity& entity, Made& made) {
    switch (entity.kind) {
      case Entity::Kind::Publisher: return make_publisher(node, entity, made, counter_);
      case Entity::Kind::Subscription: return make_subscription(node, entity, made);
      case Entity::Kind::Server: return make_server(node, entity, made);
      case Entity::Kind::Client: return make_client(node, entity, made);
      case Entity::Kind::ActionServer: return make_action_server(node, entity, made);
      case Entity::Kind::ActionClient: return make_action_client(node, entity, made);
    }
  }

  /// A line for each fact that is neither empty nor zero.
  std::string describe() {
    std::ostringstream text;
    const auto write = [&](const std::string& subject, const std::string& fact,
                           const std::string& value) {
      if (!value.empty() && value != "0") text << subject << ' ' << fact << ": " << value << '\n';
    };
    const std::string self = "process " + std::to_string(index_);
    const std::vector<std::string> names = control_->get_node_names();
    const std::set nodes(names.begin(), names.end());
    for (const std::string& node : nodes)
      write(self, "sees " + node, node.starts_with("/node") ? "yes" : "");
    for (const std::string topic : {"/topic0", "/topic1"}) {
      write(self, "publishers of " + topic, std::to_string(control_->count_publishers(topic)));
      write(self, "subscriptions of " + topic, std::to_string(control_->count_subscribers(topic)));
    }
    // A server must have discovered a client before it can answer.
    for (const std::string& node : nodes) {
      if (node.starts_with("/node"))
        write(self, "clients of " + node, std::to_string(count_clients_of(node)));
    }
    for (auto& [index, made] : made_) {
      made.update();
      if (made.parts.empty()) continue;
      for (const auto& [fact, value] : made.facts)
        write("entity " + std::to_string(index), fact, value);
    }
    return text.str();
  }

  size_t count_clients_of(const std::string& node) const try {
    return control_->get_node_graph_interface()
        ->get_client_names_and_types_by_node(node.substr(1), "/")
        .size();
  } catch (const std::runtime_error&) {
    return 0;  // The node has just left the graph.
  }

  rclcpp::Node::SharedPtr control_ = make_node("control" + std::to_string(getpid()));
  Program program_{};
  size_t index_ = 0;
  size_t next_step_ = 0;
  int counter_ = 0;
  std::vector<rclcpp::Node::SharedPtr> nodes_;
  std::vector<rclcpp::ServiceBase::SharedPtr> services_;
  std::map<size_t, Made> made_;
  rclcpp::executors::SingleThreadedExecutor executor_;
};

}  // namespace
}  // namespace rehearse::differential

int main(int argc, char** argv) {
  rclcpp::init(argc, argv);
  rehearse::differential::Process().spin();
  rclcpp::shutdown();
}
