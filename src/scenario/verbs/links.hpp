#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "rehearse/scenario/descriptor.hpp"
#include "rehearse/sim/link_fault.hpp"

namespace rehearse {

class Injection;

/// A link fault. It lasts for its window, whether or not this is kept.
class InjectedFault {
 public:
  explicit InjectedFault(Injection& injection) : injection_(&injection) {}

  /// Ends it. What a partition has held up is delivered now, and what is delayed when it is due.
  void heal(const Location& where = Location::current()) const;

  /// How many messages it has struck, each counted once for all of its receivers.
  [[nodiscard]] uint64_t strikes() const;

 private:
  Injection* injection_;
};

struct PartitionOptions {
  std::optional<std::string> ns = {};
  /// As for a link fault.
  Span after = Duration{};
  Span lasting = forever;
  bool allow_unused = false;
};

/// The verbs that break the links of the sim world. The event log has what was sent, and a `fault`
/// event for what became of it, so a fault changes nothing that the scenario's own watch sees.
class LinkVerbs {
 public:
  /// `name` is a topic, a service or an action, or a pattern of full names such as "/camera/*".
  static InjectedFault inject(const std::string& name, const LinkFault& fault,
                              const LinkOptions& options = {},
                              const Location& where = Location::current());

  /// Cuts the links between two groups of nodes. With no `others`, it cuts `nodes` off from all
  /// else, the scenario and its mocks included. Best-effort messages are lost. Reliable ones wait
  /// until it heals, as many as their publisher's depth.
  static InjectedFault partition(const std::vector<std::string>& nodes,
                                 const std::vector<std::string>& others = {},
                                 const PartitionOptions& options = {},
                                 const Location& where = Location::current());
};

/// Describes a link fault's strike on that topic, service or action.
Descriptor link_fault(std::string name);

}  // namespace rehearse
