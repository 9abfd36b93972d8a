#include "rehearse/live/rcl/internal/probe.hpp"

#include <rmw/rmw.h>
#include <rmw_dds_common/msg/participant_entities_info.hpp>
#include <rosidl_typesupport_cpp/message_type_support.hpp>

#include "rehearse/live/rcl/qos.hpp"
#include "rehearse/live/vendor.hpp"

namespace rehearse::rcl {

using rmw_dds_common::msg::ParticipantEntitiesInfo;

Probe::Probe(Link& link, Graph& graph)
    : link_(link),
      graph_(graph),
      is_needed_(!vendor_of_rmw(rmw_get_implementation_identifier()).empty()) {}

Probe::~Probe() { end_round(); }

void Probe::invalidate() {
  answers_.clear();
  first_valid_round_ = round_ + 1;
}

bool Probe::is_confirmed(const std::string& node) {
  if (!is_needed_) return true;
  const Answers& answers = answers_[node];
  if (answers.count >= 2) return true;
  if (round_ < first_valid_round_ || answers.last_round == round_) begin_round();
  return false;
}

void Probe::collect() {
  const std::lock_guard lock(mutex_);
  for (bool is_taken = reader_ != nullptr; is_taken;) {
    ParticipantEntitiesInfo info;
    if (rmw_take(reader_, &info, &is_taken, nullptr) != RMW_RET_OK || !is_taken)
      return rcl_reset_error();
    link_.scheduler().mailbox().put([this, round = round_, info = std::move(info)] {
      if (round < first_valid_round_) return;
      for (const auto& node : info.node_entities_info_seq) {
        const std::string prefix = node.node_namespace == "/" ? "" : node.node_namespace;
        Answers& answers = answers_[prefix + "/" + node.node_name];
        if (std::exchange(answers.last_round, round) == round) continue;
        ++answers.count;
        graph_.announce_change();
      }
    });
  }
}

void Probe::begin_round() {
  end_round();
  rmw_qos_profile_t qos = to_rmw(Qos::latched(Qos::keep_all));
  qos.avoid_ros_namespace_conventions = true;
  const rmw_subscription_options_t options = rmw_get_default_subscription_options();
  // rcl would put a slash before the name.
  rmw_subscription_t* reader = rmw_create_subscription(
      rcl_node_get_rmw_handle(link_.main_node()),
      rosidl_typesupport_cpp::get_message_type_support_handle<ParticipantEntitiesInfo>(),
      "ros_discovery_info", &qos, &options);
  if (reader == nullptr) check(RCL_RET_ERROR);
  {
    const std::lock_guard lock(mutex_);
    reader_ = reader;
    ++round_;
  }
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): rmw hands back a pointer to const.
  const auto on_answer = [](const void* link, size_t /*count*/) {
    const_cast<Link*>(static_cast<const Link*>(link))->wake();
  };
  check(rmw_subscription_set_on_new_message_callback(reader, on_answer, &link_));
  link_.wake();
}

void Probe::end_round() {
  const std::lock_guard lock(mutex_);
  if (reader_ == nullptr) return;
  ignore(rmw_destroy_subscription(rcl_node_get_rmw_handle(link_.main_node()),
                                  std::exchange(reader_, nullptr)));
}

}  // namespace rehearse::rcl
