#include "rehearse/scenario/internal/outlet.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "rehearse/kernel/spelling.hpp"
#include "rehearse/scenario/internal/diagnosis.hpp"
#include "rehearse/scenario/internal/run.hpp"

namespace rehearse {

Outlet::Outlet(Run& run, std::string topic, const MessageType& type)
    : run_(run),
      topic_(std::move(topic)),
      type_(type),
      deadline_(run.scheduler(), run.owner(), topic_, [this] { flush(); }),
      listener_(run.bus().graph(), run.scheduler(), run.owner(), topic_, [this] { flush(); }) {}

void Outlet::send(Parcel parcel) {
  if (parcel.qos) validate(*parcel.qos);
  parcel.deadline = run_.scheduler().now() + parcel.timeout;
  parcels_.push_back(std::move(parcel));
  if (parcels_.size() == 1) flush();
}

TopicWriter& Outlet::writer_for(const std::optional<Qos>& qos) {
  Qos wanted = qos.value_or(writers_.empty() ? Qos{.depth = Qos::keep_all}
                                             : writers_.back()->endpoint().qos);
  if (!qos) {
    for (const Endpoint* subscription : run_.bus().graph().find(Role::Subscription, topic_)) {
      if (subscription->type == type_.name()) wanted = strengthen(wanted, subscription->qos);
    }
  }
  const auto found = std::ranges::find(writers_, wanted,
                                       [](const auto& writer) { return writer->endpoint().qos; });
  if (found == writers_.end()) {
    writers_.push_back(
        std::make_unique<TopicWriter>(run_.bus(), run_.owner(), topic_, type_, wanted));
    if (!qos) writers_.back()->endpoint().trial_qos = {wanted};
  } else {
    std::rotate(found, found + 1, writers_.end());
  }
  return *writers_.back();
}

void Outlet::close() {
  if (parcels_.empty()) return;
  const Audience audience =
      audience_of(writer_for(parcels_.front().qos), parcels_.front().subscribers);
  if (audience.connected + audience.connecting >= audience.needed) return;
  fail(parcels_.front(), audience, "was still held when the scenario ended");
}

void Outlet::require_audience(const std::optional<Qos>& qos, const Location& where) {
  const RosGraph& graph = run_.bus().graph();
  const TopicWriter& writer = writer_for(qos);
  const auto hears = [&](const Endpoint* subscription) {
    return !subscription->is_observer && connects(writer.endpoint(), *subscription);
  };
  if (std::ranges::none_of(graph.endpoints(), is_of_a_node) ||
      std::ranges::any_of(ever(graph, Role::Subscription, topic_), hears) ||
      audience_of(writer, 1).connected > 0) {
    return;
  }
  run_.doubt(
      where,
      fmt::format("mock_publisher \"{}\": nobody could hear it.{}", topic_, explain_absence("")),
      false, "If that is as it should be, pass .allow_unused = true.");
}

bool Outlet::must_learn_qos_first(const Parcel& parcel) const {
  return !parcel.qos && writers_.empty() && parcel.subscribers != 0U && run_.has_outside_peers() &&
         run_.scheduler().now() < parcel.deadline &&
         std::ranges::all_of(run_.bus().graph().find(Role::Subscription, topic_),
                             &Endpoint::is_observer);
}

void Outlet::flush() {
  for (; !parcels_.empty(); parcels_.pop_front()) {
    const Parcel& parcel = parcels_.front();
    if (must_learn_qos_first(parcel)) return deadline_.post_at(parcel.deadline);
    TopicWriter& writer = writer_for(parcel.qos);
    const Audience audience = audience_of(writer, parcel.subscribers);
    const bool is_heard = audience.connected >= audience.needed;
    if (run_.scheduler().now() < parcel.deadline && (!is_heard || audience.connecting > 0)) {
      return deadline_.post_at(parcel.deadline);
    }
    if (!is_heard) return fail(parcel, audience, run_.timed_out(parcel.timeout));
    writer.write(parcel.message);
    run_.streams().note_stimulus();
  }
  deadline_.cancel();
}

Outlet::Audience Outlet::audience_of(const TopicWriter& writer, std::optional<size_t> subscribers) {
  Audience audience{.needed = subscribers.value_or(writer.endpoint().qos.is_latched() ? 0 : 1)};
  size_t watches = 0;
  bool shuts_someone_out = false;
  for (const Endpoint* subscription : run_.bus().graph().find(Role::Subscription, topic_)) {
    if (!connects(writer.endpoint(), *subscription)) {
      shuts_someone_out = true;
    } else if (subscription->is_observer) {
      ++watches;
    } else if (run_.bus().transport().is_connected(*subscription)) {
      ++audience.connected;
    } else if (!subscription->may_be_dead) {
      ++audience.connecting;
    }
  }
  // The scenario hearing itself proves nothing when the message was clearly meant for another.
  if (!shuts_someone_out && !run_.has_outside_peers() && run_.hosted_nodes() == 0) {
    audience.connected += watches;
  }
  return audience;
}

void Outlet::fail(const Parcel& parcel, const Audience& audience, const std::string& when) {
  std::string text = fmt::format("publish \"{}\" {}: ", topic_, when);
  text += audience.connected == 0 ? "nobody can hear it."
                                  : fmt::format("only {} of {} can hear it.", audience.connected,
                                                count_of(audience.needed, "subscriber"));
  if (audience.connecting > 0) text += "\nA subscriber's process does not respond to discovery.";
  run_.fail(parcel.where, text + explain_absence(" To publish anyway, pass .subscribers = 0."));
}

std::string Outlet::explain_absence(const char* advice) const {
  const RosGraph& graph = run_.bus().graph();
  if (!std::ranges::all_of(graph.find(Role::Subscription, topic_), &Endpoint::is_observer))
    return "";
  return fmt::format("\nNo node subscribes to it.{}{}",
                     nearest_name(graph, Role::Subscription, topic_), advice);
}

}  // namespace rehearse
