#pragma once

#include <functional>
#include <list>
#include <memory>
#include <string>

#include "rehearse/bus/graph.hpp"
#include "rehearse/bus/names.hpp"
#include "rehearse/bus/transport.hpp"
#include "rehearse/events/log.hpp"
#include "rehearse/kernel/scheduler.hpp"

namespace rehearse {

/// One world: its scheduler, its graph, its event log and the transport that connects them. It must
/// outlive every endpoint made on it. All of it needs the scheduler's lock held.
class Bus {
 public:
  using MakeTransport = std::function<std::unique_ptr<Transport>(Scheduler&, RosGraph&)>;

  Bus(Scheduler& scheduler, LogLimits limits, const MakeTransport& make_transport)
      : scheduler_(scheduler),
        log_(scheduler, limits),
        transport_(make_transport(scheduler, graph_)) {}

  Scheduler& scheduler() { return scheduler_; }
  RosGraph& graph() { return graph_; }
  EventLog& log() { return log_; }
  Transport& transport() { return *transport_; }

  /// Each gives a line for a failure report, or nothing.
  using Remarks = std::list<std::function<std::string()>>;
  Remarks& remarks() { return remarks_; }

 private:
  Scheduler& scheduler_;
  RosGraph graph_;
  EventLog log_;
  Remarks remarks_;
  std::unique_ptr<Transport> transport_;
};

/// An endpoint's entry in the graph, for as long as this exists.
class Listing {
 public:
  /// Throws UsageError if the endpoint's QoS is invalid.
  Listing(Bus& bus, const Owner& owner, Endpoint endpoint) : graph_(bus.graph()) {
    validate(endpoint.qos);
    endpoint.owner = owner.name;
    endpoint.maker = &owner;
    endpoint_ = &graph_.add(std::move(endpoint));
  }
  Listing(const Listing&) = delete;
  Listing& operator=(const Listing&) = delete;
  ~Listing() { graph_.remove(*endpoint_); }

  Endpoint& operator*() const { return *endpoint_; }
  Endpoint* operator->() const { return endpoint_; }

 private:
  RosGraph& graph_;
  Endpoint* endpoint_;
};

}  // namespace rehearse
