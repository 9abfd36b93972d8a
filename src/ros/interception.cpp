// Nodes often take no NodeOptions, or make hidden nodes, so a launch's arguments must reach them as
// global ones. All launches share the default context, so the few calls between ROS 2's libraries
// that read those arguments are intercepted, and answered by the launch of the calling thread.

#include <algorithm>
#include <span>
#include <string_view>

#include <rcl_interfaces/msg/parameter_event.hpp>
#include <rclcpp/contexts/default_context.hpp>

#include "rehearse/kernel/loader.hpp"
#include "rehearse/ros/internal/host.hpp"

namespace rehearse::ros {
namespace {

const rcl_context_t* default_context() {
  return rclcpp::contexts::get_global_default_context()->get_rcl_context().get();
}

}  // namespace
}  // namespace rehearse::ros

using rehearse::hidden;
using rehearse::ros::default_context;
using rehearse::ros::Host;

extern "C" {

/// A node reads its remappings from its context whenever it resolves a name.
rcl_ret_t rcl_node_init(
    rcl_node_t* node, const char* name,
    const char* namespace_,  // NOLINT(readability-identifier-naming): rcl's name.
    rcl_context_t* context, const rcl_node_options_t* options) {
  static const auto next = hidden(rcl_node_init, "rcl_node_init");
  Host* host = Host::current();
  if (host == nullptr || context != default_context())
    return next(node, name, namespace_, context, options);
  const rcl_ret_t result =
      next(node, host->name_for(name), namespace_, host->view_of_context(), options);
  if (result != RCL_RET_OK) return result;
  host->faults().note_node(node);
  host->note_node(rcl_node_get_fully_qualified_name(node));
  return result;
}

rcl_ret_t rcl_node_fini(rcl_node_t* node) {
  static const auto next = hidden(rcl_node_fini, "rcl_node_fini");
  rehearse::ros::Faults::forget_node(node);
  return next(node);
}

rcl_ret_t rcl_arguments_get_param_overrides(const rcl_arguments_t* arguments,
                                            rcl_params_t** parameter_overrides) {
  static const auto next =
      hidden(rcl_arguments_get_param_overrides, "rcl_arguments_get_param_overrides");
  const Host* host = Host::current();
  const bool is_global = host != nullptr && arguments == &default_context()->global_arguments;
  const rcl_ret_t result =
      next(is_global ? &host->arguments().parsed() : arguments, parameter_overrides);
  if (is_global && result == RCL_RET_OK && *parameter_overrides != nullptr)
    host->arguments().enforce_overrides(**parameter_overrides);
  return result;
}

rcl_ret_t rcl_service_init(rcl_service_t* service, const rcl_node_t* node,
                           const rosidl_service_type_support_t* type_support,
                           const char* service_name, const rcl_service_options_t* options) {
  static const auto next = hidden(rcl_service_init, "rcl_service_init");
  const rcl_ret_t result = next(service, node, type_support, service_name, options);
  if (Host* host = Host::current(); host != nullptr && result == RCL_RET_OK)
    host->note_service(rcl_service_get_service_name(service));
  return result;
}

/// Shows which parameters a node declares, even one whose object is out of reach.
rcl_ret_t rcl_publish(const rcl_publisher_t* publisher, const void* ros_message,
                      rmw_publisher_allocation_t* allocation) {
  static const auto next = hidden(rcl_publish, "rcl_publish");
  Host* host = Host::current();
  if (host == nullptr || !rcl_publisher_is_valid_except_context(publisher))
    return next(publisher, ros_message, allocation);
  const std::string_view topic = rcl_publisher_get_topic_name(publisher);
  // A thread that logs holds a lock that every node needs.
  if (!host->faults().admit_output(topic != "/rosout")) return RCL_RET_OK;
  const rcl_ret_t result = next(publisher, ros_message, allocation);
  if (result == RCL_RET_OK && topic == "/parameter_events") {
    const auto& event = *static_cast<const rcl_interfaces::msg::ParameterEvent*>(ros_message);
    for (const auto& parameter : event.new_parameters)
      host->note_parameter(event.node, parameter.name);
  }
  return result;
}

}  // extern "C"

/// A scenario has done this already, and fixtures and hosted programs do it out of habit.
void rclcpp::init(int argc, const char* const* argv, const InitOptions& init_options,
                  SignalHandlerOptions signal_handler_options) {
  if (rehearse::Run::current() == nullptr) {
    return hidden(init, "_ZN6rclcpp4initEiPKPKcRKNS_11InitOptionsENS_20SignalHandlerOptionsE")(
        argc, argv, init_options, signal_handler_options);
  }
  if (!ok()) throw rehearse::UsageError("rclcpp cannot be initialized again inside a scenario");
  if (Host::current() == nullptr &&
      std::ranges::count(std::span(argv, argc), std::string_view("--ros-args")) > 0) {
    throw rehearse::UsageError(
        "a scenario initializes rclcpp itself. Give ROS arguments to launch.");
  }
}

/// Where rclcpp is linked to bind its own calls, as on Ubuntu, its version would not come to the
/// above.
std::vector<std::string> rclcpp::init_and_remove_ros_arguments(int argc, const char* const* argv,
                                                               const InitOptions& init_options) {
  init(argc, argv, init_options);
  return remove_ros_arguments(argc, argv);
}

/// To a launch that is being stopped it looks as if ROS 2 were shutting down, so that its loops
/// end.
bool rclcpp::ok(Context::SharedPtr context) {
  if (Host* host = Host::current()) host->note_loop();
  if (const Host* host = Host::current(); host != nullptr && host->is_stopping()) return false;
  return (context ? context : contexts::get_global_default_context())->is_valid();
}
