#include "rehearse/ros/internal/faults.hpp"

#include <algorithm>
#include <thread>
#include <vector>

#include <rcl/logging.h>
#include <rcl/logging_rosout.h>
#include <rclcpp/contexts/default_context.hpp>

#include "rehearse/distribution/internal/rclcpp.hpp"
#include "rehearse/kernel/loader.hpp"
#include "rehearse/ros/internal/host.hpp"
#include "rehearse/ros/internal/intra_process.hpp"
#include "rehearse/ros/internal/live_endpoints.hpp"
#include "rehearse/ros/internal/qos_events.hpp"
#include "rehearse/ros/rmw/internal/entry.hpp"
#include "rehearse/ros/rmw/world.hpp"
#include "rehearse/threads/capture.hpp"

namespace rehearse::ros {

using rclcpp::graph_listener::GraphListener;

// One thread watches the graph for all adopted nodes, and is started by whichever needs it first.
// That node's faults must spare it. rclcpp keeps it private, which an explicit instantiation may
// ignore. NOLINTNEXTLINE(misc-use-internal-linkage): a friend defines it.
std::thread& thread_of(GraphListener& listener);
template <std::thread GraphListener::* Member>
struct ListenerAccess {
  // NOLINTNEXTLINE(readability-redundant-declaration): this is its definition.
  friend std::thread& thread_of(GraphListener& listener) { return listener.*Member; }
};
template struct ListenerAccess<&GraphListener::listener_thread_>;

namespace {

/// Null once rclcpp has been shut down.
std::shared_ptr<GraphListener> graph_listener() {
  const rclcpp::Context::SharedPtr context = scenario_context();
  return context->is_valid() ? distribution::graph_listener_of(context) : nullptr;
}

/// Who made each node. It is used only in sim, where one thread runs at a time.
std::vector<std::pair<rcl_node_t*, const Faults*>>& sim_nodes() {
  static auto& nodes = *new std::vector<std::pair<rcl_node_t*, const Faults*>>;
  return nodes;
}

bool is_heard() {
  Host* host = Host::current();
  return host == nullptr || host->faults().admit_output(true);
}

}  // namespace

template <class Change>
void Faults::update(const Change& change) {
  const std::lock_guard lock(mutex_);
  is_armed_ = true;
  change();
  changed_.notify_all();
}

void Faults::stall(bool is_stalled) {
  if (scheduler_.is_virtual()) return freeze(is_stalled);
  update([&] { is_stalled_ = is_stalled; });
}

void Faults::hog(Duration span) {
  update([&] { hogged_until_ = std::max(hogged_until_, Clock::now()) + span; });
}

void Faults::crash() {
  update([this] { has_crashed_ = true; });
  if (!scheduler_.is_virtual()) return release();
  freeze(true);
  for (const auto& [node, maker] : sim_nodes()) {
    if (maker != this) continue;
    // Otherwise the next node of that name would log through this one's publisher.
    if (rcl_logging_rosout_enabled() && rcl_node_get_options(node)->enable_rosout)
      rmw::pass_on(rcl_logging_rosout_fini_publisher_for_node(node));
    rmw::cut_off(rcl_node_get_rmw_handle(node));
  }
  remove_crashed_intra_process_subscriptions();
}

void Faults::release() {
  if (owner_.is_frozen) freeze(false);
  if (!is_armed_) return;
  update([this] {
    is_stalled_ = false;
    hogged_until_ = {};
  });
}

bool Faults::is_in_effect() const {
  if (!is_armed_) return owner_.is_frozen;
  const std::lock_guard lock(mutex_);
  return owner_.is_frozen || is_stalled_ || has_crashed_ || Clock::now() < hogged_until_;
}

void Faults::note_node(rcl_node_t* node) {
  if (!scheduler_.is_virtual()) return;
  forget_node(node);
  sim_nodes().emplace_back(node, this);
  rmw::assign_to_process(rcl_node_get_rmw_handle(node), owner_);
}

void Faults::forget_node(rcl_node_t* node) {
  if (rmw::is_serving)
    std::erase_if(sim_nodes(), [&](const auto& each) { return each.first == node; });
}

void Faults::hold_executor() {
  if (!is_armed_) return;
  const std::shared_ptr<GraphListener> listener = graph_listener();
  if (!listener || thread_of(*listener).get_id() == std::this_thread::get_id()) return;
  std::unique_lock lock(mutex_);
  while (is_stalled_ || Clock::now() < hogged_until_) {
    is_stalled_ ? changed_.wait(lock)
                : (void)changed_.wait_until(lock, Clock::time_point(hogged_until_));
  }
}

bool Faults::admit_output(bool may_block) {
  if (!is_armed_) return true;
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return !is_stalled_ || !may_block; });
  return !has_crashed_ && !is_stalled_;
}

void Faults::freeze(bool is_frozen) {
  if (const std::shared_ptr<GraphListener> listener = is_frozen ? graph_listener() : nullptr)
    disown_thread(thread_of(*listener).native_handle());
  scheduler_.freeze(owner_, is_frozen);
}

void hold_executor() {
  if (Host* host = Host::current()) host->faults().hold_executor();
}

}  // namespace rehearse::ros

extern "C" {

rcl_ret_t rcl_wait(rcl_wait_set_t* wait_set, int64_t timeout) {
  static const auto next = rehearse::hidden(rcl_wait, "rcl_wait");
  if (auto* host = rehearse::ros::Host::current()) host->note_loop();
  const rehearse::Override endless(rehearse::rmw::is_in_endless_wait, timeout < 0);
  const rcl_ret_t result = next(wait_set, timeout);
  if (result == RCL_RET_OK) rehearse::ros::hide_trial_qos_events(*wait_set);
  rehearse::ros::hold_executor();
  return result;
}

rcl_ret_t rcl_take_request(const rcl_service_t* service, rmw_request_id_t* request_header,
                           void* ros_request) {
  static const auto next = rehearse::hidden(rcl_take_request, "rcl_take_request");
  rehearse::ros::hold_executor();
  return next(service, request_header, ros_request);
}

rcl_ret_t rcl_take_response(const rcl_client_t* client, rmw_request_id_t* request_header,
                            void* ros_response) {
  static const auto next = rehearse::hidden(rcl_take_response, "rcl_take_response");
  rehearse::ros::hold_executor();
  return next(client, request_header, ros_response);
}

rcl_ret_t rcl_publish_serialized_message(const rcl_publisher_t* publisher,
                                         const rcl_serialized_message_t* serialized_message,
                                         rmw_publisher_allocation_t* allocation) {
  static const auto next =
      rehearse::hidden(rcl_publish_serialized_message, "rcl_publish_serialized_message");
  return rehearse::ros::is_heard() ? next(publisher, serialized_message, allocation) : RCL_RET_OK;
}

rcl_ret_t rcl_send_request(const rcl_client_t* client, const void* ros_request,
                           int64_t* sequence_number) {
  static const auto next = rehearse::hidden(rcl_send_request, "rcl_send_request");
  if (rehearse::ros::is_heard()) {
    rehearse::ros::note_live_request(client);
    return next(client, ros_request, sequence_number);
  }
  // rclcpp files the call under this, and must not find another there.
  static std::atomic<int64_t> unsent = 0;
  *sequence_number = --unsent;
  return RCL_RET_OK;
}

rcl_ret_t rcl_send_response(const rcl_service_t* service, rmw_request_id_t* response_header,
                            void* ros_response) {
  static const auto next = rehearse::hidden(rcl_send_response, "rcl_send_response");
  return rehearse::ros::is_heard() ? next(service, response_header, ros_response) : RCL_RET_OK;
}

}  // extern "C"
