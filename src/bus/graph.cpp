#include "rehearse/bus/graph.hpp"

#include <algorithm>
#include <utility>

namespace rehearse {

bool connects(const Endpoint& publisher, const Endpoint& subscription) {
  return publisher.type == subscription.type &&
         !find_conflict(publisher.qos, subscription.receiving_qos ? *subscription.receiving_qos
                                                                  : subscription.qos);
}

Endpoint& RosGraph::add(Endpoint endpoint) {
  Endpoint& added = endpoints_.emplace_back(std::move(endpoint));
  added.id = endpoints_.size() - 1;
  if (added.role == Role::Subscription && !gets_history(added.qos) && !added.hears_all) {
    added.missed_latched =
        std::ranges::any_of(find(Role::Publisher, added.name), [&](const Endpoint* publisher) {
          return publisher->qos.is_latched() && publisher->sent > 0 && connects(*publisher, added);
        });
  }
  living_[{added.role, added.name}].push_back(&added);
  announce_change();
  return added;
}

void RosGraph::remove(Endpoint& endpoint) {
  endpoint.is_alive = false;
  std::erase(living_[{endpoint.role, endpoint.name}], &endpoint);
  announce_change();
}

void RosGraph::remove_crashed(Endpoint& endpoint, Duration now) {
  endpoint.crashed_at = now;
  crashed_[{endpoint.role, endpoint.name}].push_back(&endpoint);
  remove(endpoint);
}

void RosGraph::forget(Endpoint& crashed) {
  crashed.crashed_at.reset();
  std::erase(crashed_[{crashed.role, crashed.name}], &crashed);
  announce_change();
}

const std::vector<Endpoint*>& RosGraph::find(Role role, const std::string& name) const {
  return look_up(living_, role, name);
}

const std::vector<Endpoint*>& RosGraph::find_crashed(Role role, const std::string& name) const {
  return look_up(crashed_, role, name);
}

const std::vector<Endpoint*>& RosGraph::look_up(const Index& index, Role role,
                                                const std::string& name) {
  static const std::vector<Endpoint*> none;
  const auto found = index.empty() ? index.end() : index.find({role, name});
  return found == index.end() ? none : found->second;
}

void RosGraph::announce_change() {
  for (GraphListener* listener : listeners_) {
    if (!std::exchange(listener->is_posted_, true)) listener->job_.post();
  }
}

GraphListener::GraphListener(RosGraph& graph, Scheduler& scheduler, const Owner& owner,
                             std::string label, std::function<void()> work)
    : graph_(graph), job_(scheduler, owner, std::move(label), [this, work = std::move(work)] {
        is_posted_ = false;
        work();
      }) {
  graph_.listeners_.push_back(this);
}

GraphListener::~GraphListener() { std::erase(graph_.listeners_, this); }

}  // namespace rehearse
