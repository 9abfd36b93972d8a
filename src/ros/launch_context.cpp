// Besides LaunchContext, this defines the functions of rclcpp that use the default context. Ubuntu
// binds rclcpp's own calls of get_global_default_context, so each of them needs a definition here.

#include "rehearse/ros/internal/launch_context.hpp"

#include <cstring>

#include <rclcpp/client.hpp>
#include <rclcpp/node_options.hpp>
#include <rclcpp/utilities.hpp>

#include "rehearse/distribution/internal/rclcpp.hpp"
#include "rehearse/kernel/loader.hpp"
#include "rehearse/ros/internal/host.hpp"

namespace rehearse::ros {

using rclcpp::contexts::DefaultContext;

DefaultContext::SharedPtr scenario_context() {
  static const auto next = hidden(rclcpp::contexts::get_global_default_context,
                                  "_ZN6rclcpp8contexts26get_global_default_contextEv");
  return next();
}

LaunchContext::LaunchContext(const rcl_arguments_t& arguments, std::function<void()> on_shutdown)
    : on_shutdown_(std::move(on_shutdown)), node_context_(*scenario_context()->get_rcl_context()) {
  node_context_.global_arguments = arguments;
  init(scenario_context()->get_domain_id());
}

bool LaunchContext::are_global(const rcl_arguments_t* arguments) const {
  return arguments == &context_->get_rcl_context()->global_arguments ||
         arguments == &scenario_context()->get_rcl_context()->global_arguments;
}

rcl_context_t* LaunchContext::for_node(rcl_context_t* wanted) {
  return wanted != nullptr && are_global(&wanted->global_arguments) ? &node_context_ : wanted;
}

void LaunchContext::move_to_domain(size_t domain) {
  if (domain == RCL_DEFAULT_DOMAIN_ID || domain == context_->get_domain_id()) return;
  replaced_.push_back(context_);
  init(domain);
  node_context_.impl = context_->get_rcl_context()->impl;
}

void LaunchContext::init(size_t domain) {
  rclcpp::InitOptions options;
  options.auto_initialize_logging(false).set_domain_id(domain);
  context_ = DefaultContext::make_shared();
  context_->init(0, nullptr, options);
  context_->add_on_shutdown_callback([this] {
    // This is how rcl marks a context as shut down.
    std::memset(node_context_.instance_id_storage, 0, sizeof node_context_.instance_id_storage);
    on_shutdown_();
  });
}

namespace {

rclcpp::Context::SharedPtr or_default(const rclcpp::Context::SharedPtr& context) {
  return context ? context : rclcpp::contexts::get_global_default_context();
}

}  // namespace

// C++ cannot define a constructor that calls the one that it hides, so these have only their
// symbols.

#define REHEARSE_NODE_OPTIONS_CONSTRUCTOR "_ZN6rclcpp11NodeOptionsC1E19rcutils_allocator_s"
// NOLINTNEXTLINE(misc-use-internal-linkage): other libraries call it by its symbol.
void construct_node_options(rclcpp::NodeOptions* options,
                            rcl_allocator_t allocator) asm(REHEARSE_NODE_OPTIONS_CONSTRUCTOR);
void construct_node_options(rclcpp::NodeOptions* options, rcl_allocator_t allocator) {
  static const auto next = hidden(construct_node_options, REHEARSE_NODE_OPTIONS_CONSTRUCTOR);
  next(options, allocator);
  options->context(or_default(nullptr));
}

}  // namespace rehearse::ros

rclcpp::contexts::DefaultContext::SharedPtr rclcpp::contexts::get_global_default_context() {
  rehearse::ros::Host* host = rehearse::ros::Host::current();
  return host != nullptr ? host->context().get() : rehearse::ros::scenario_context();
}

bool rclcpp::ok(rehearse::distribution::Parameter<Context::SharedPtr> context) {
  rehearse::ros::Host* host = rehearse::ros::Host::current();
  if (host != nullptr) host->note_loop();
  return (host == nullptr || !host->is_abandoned()) &&
         rehearse::ros::or_default(context)->is_valid();
}

bool rclcpp::shutdown(rehearse::distribution::Parameter<Context::SharedPtr> context,
                      const std::string& reason) {
  static const auto next = rehearse::hidden(shutdown, rehearse::distribution::shutdown_symbol);
  return next(rehearse::ros::or_default(context), reason);
}

void rclcpp::on_shutdown(rehearse::distribution::Parameter<std::function<void()>> callback,
                         rehearse::distribution::Parameter<Context::SharedPtr> context) {
  rehearse::ros::or_default(context)->on_shutdown(callback);
}

bool rclcpp::sleep_for(const std::chrono::nanoseconds& nanoseconds,
                       rehearse::distribution::Parameter<Context::SharedPtr> context) {
  return rehearse::ros::or_default(context)->sleep_for(nanoseconds);
}

/// rclcpp's own asks `rclcpp::ok` every 100 ms, but on Ubuntu that call does not come to ours.
bool rclcpp::ClientBase::wait_for_service_nanoseconds(std::chrono::nanoseconds timeout) {
  using Span = std::chrono::nanoseconds;
  static const auto next = rehearse::hidden<bool(ClientBase*, Span)>(
      nullptr,
      "_ZN6rclcpp10ClientBase28wait_for_service_nanosecondsENSt6chrono8durationIlSt5ratioILl1ELl"
      "1000000000EEEE");
  if (rehearse::ros::Host::current() == nullptr) return next(this, timeout);
  constexpr Span interval = std::chrono::milliseconds(100);
  for (Span left = timeout < Span(0) ? Span::max() : timeout;; left -= interval) {
    if (next(this, std::min(left, interval))) return true;
    if (left <= interval || !ok(context_)) return false;
  }
}
