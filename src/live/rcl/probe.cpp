#include "rehearse/live/rcl/internal/probe.hpp"

#include <unistd.h>

#include <algorithm>

#include <fmt/format.h>
#include <rmw/rmw.h>
#include <rosidl_typesupport_cpp/message_type_support.hpp>

#include "rehearse/live/rcl/qos.hpp"
#include "rehearse/live/vendor.hpp"

namespace rehearse::rcl {

using rmw_dds_common::msg::ParticipantEntitiesInfo;

Probe::Probe(Link& link, Mirror& mirror, RosGraph& graph)
    : link_(link),
      mirror_(mirror),
      graph_(graph),
      is_on_dds_(!vendor_of_rmw(rmw_get_implementation_identifier()).empty()) {}

Probe::~Probe() { end_round(); }

void Probe::invalidate() {
  answers_.clear();
  first_valid_round_ = round_ + 1;
}

void Probe::note_death() {
  invalidate();
  last_death_ = link_.scheduler().now();
}

/// Zenoh drops a process's endpoints one by one, soon after its connection closes. If none goes
/// for a second, the process had none.
bool Probe::has_dropped_the_dead() {
  using namespace std::chrono_literals;
  if (!last_death_) return true;
  Scheduler& scheduler = link_.scheduler();
  Duration settled_at = *last_death_ + 1s;
  // The first may have gone before we learned of the death.
  if (const auto loss = mirror_.last_loss(); loss && *loss > *last_death_ - 50ms)
    settled_at = std::min<Duration>(settled_at, *loss + 100ms);
  if (scheduler.now() >= settled_at) {
    last_death_.reset();
    return true;
  }
  if (!std::exchange(will_announce_, true)) {
    scheduler.post_at(scheduler.now() + 10ms, scheduler.root_owner(), "discovery", [this] {
      will_announce_ = false;
      graph_.announce_change();
    });
  }
  return false;
}

bool Probe::is_confirmed(const std::string& node) {
  if (!is_on_dds_) return has_dropped_the_dead();
  const Answers& answers = answers_[node];
  if (answers.count >= 2) return true;
  if (round_ < first_valid_round_ || answers.last_round == round_) begin_round();
  return false;
}

void Probe::collect() {
  const std::lock_guard lock(mutex_);
  for (bool is_taken = reader_ != nullptr; is_taken;) {
    ParticipantEntitiesInfo info;
    check(rmw_take(reader_, &info, &is_taken, nullptr));
    const Gid participant = gid_of(info.gid.data.data());
    if (is_taken) pending_[participant] = std::move(info);
  }
  if (pending_.empty()) return;

  const std::set<Gid> named = mirror_.named_endpoints();
  // Early Jazzy goes on listing endpoints that have been destroyed, and those never come.
  const bool has_waited = link_.scheduler().now() - round_start_ > std::chrono::milliseconds(500);
  const auto is_known = [&](const auto& gid) {
    return has_waited || named.contains(gid_of(gid.data.data()));
  };
  std::vector<std::string> nodes;
  for (auto& [participant, info] : pending_) {
    std::erase_if(info.node_entities_info_seq, [&](const auto& node) {
      if (!std::ranges::all_of(node.writer_gid_seq, is_known) ||
          !std::ranges::all_of(node.reader_gid_seq, is_known)) {
        return false;
      }
      nodes.push_back((node.node_namespace == "/" ? "" : node.node_namespace) + "/" +
                      node.node_name);
      return true;
    });
  }
  std::erase_if(pending_,
                [](const auto& entry) { return entry.second.node_entities_info_seq.empty(); });
  if (nodes.empty()) return;
  mirror_.survey(true);
  link_.scheduler().mailbox().put([this, round = round_, nodes] { note_answers(round, nodes); });
}

void Probe::note_answers(uint64_t round, const std::vector<std::string>& nodes) {
  if (round < first_valid_round_) return;
  for (const std::string& node : nodes) {
    Answers& answers = answers_[node];
    if (std::exchange(answers.last_round, round) == round) continue;
    ++answers.count;
    graph_.announce_change();
  }
}

void Probe::begin_round() {
  end_round();
  // On a node of its own, since other processes wait to see every reader that a node lists.
  node_ =
      rcl_node_get_rmw_handle(link_.node_for(fmt::format("node /_rehearse_probe_{}", getpid())));
  rmw_qos_profile_t qos = to_rmw(Qos::latched(Qos::keep_all));
  qos.avoid_ros_namespace_conventions = true;
  const rmw_subscription_options_t options = rmw_get_default_subscription_options();
  // rcl would put a slash before the name.
  rmw_subscription_t* reader = rmw_create_subscription(
      node_, rosidl_typesupport_cpp::get_message_type_support_handle<ParticipantEntitiesInfo>(),
      "ros_discovery_info", &qos, &options);
  if (reader == nullptr) check(RCL_RET_ERROR);
  {
    const std::lock_guard lock(mutex_);
    reader_ = reader;
    ++round_;
    round_start_ = link_.scheduler().now();
  }
  const auto on_answer = [](const void* link, size_t /*count*/) {
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): rmw hands back a pointer to const.
    const_cast<Link*>(static_cast<const Link*>(link))->wake();
  };
  check(rmw_subscription_set_on_new_message_callback(reader, on_answer, &link_));
  link_.wake();
}

void Probe::end_round() {
  const std::lock_guard lock(mutex_);
  pending_.clear();
  if (reader_ == nullptr) return;
  ignore(rmw_destroy_subscription(node_, std::exchange(reader_, nullptr)));
}

}  // namespace rehearse::rcl
