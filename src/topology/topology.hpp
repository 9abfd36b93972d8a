#pragma once

// How a system is put together, as a list of facts, and what can be made of that.

#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string>
#include <vector>

#include "rehearse/bus/graph.hpp"

namespace rehearse {

/// One fact about a node.
struct Relation {
  enum class Kind : uint8_t {
    Is,           ///< `name` says what it is: "worker, on demand".
    DependsOn,    ///< `name` is another node.
    AwaitsReady,  ///< The same, for a ready dependency.
    RunsOn,       ///< `name` is an executor.
    Staffs,       ///< It has given the executor `name` a thread.
    Provides,     ///< `name` is a resource.
    Borrows,
    Consumes,
    Publishes,  ///< `name` is a topic.
    Subscribes,
    Serves,  ///< `name` is a service or an action.
    Calls,
  };

  /// "/robot1/cleaner", "the scenario".
  std::string node;
  Kind kind;
  std::string name;
  std::string type = {};
  Qos qos = {};
  /// The node is a part of the test, and not of what is tested.
  bool is_of_the_test = false;
};

/// A fact may stand more than once.
using Topology = std::vector<Relation>;

/// Nothing for what every node has, such as its logger.
std::optional<Relation> relation_of(const Endpoint& endpoint);

enum class View : uint8_t {
  Dataflow,  ///< Topics, and the services and actions that are called.
  BringUp,   ///< Dependencies, resources and executors.
};

/// A Mermaid flowchart. No name can be anything but text in it.
std::string diagram(const Topology& topology, View view);

struct LintFinding {
  /// "unwritten", "unread", "unserved", "unprovided", "type" or "qos".
  std::string rule;
  /// The topic, service, resource or executor.
  std::string name;
  std::string text;
};

/// "unread:/debug: published by /imu, and nobody subscribes".
std::string to_text(const LintFinding& finding);
std::ostream& operator<<(std::ostream& out, const LintFinding& finding);

/// Each entry of `allow` is a pattern of names, such as "/debug/*", alone or after a rule and a
/// colon. Throws UsageError for an unknown rule.
std::vector<LintFinding> lint(const Topology& topology, const std::vector<std::string>& allow = {});

/// A line for each finding, and one that counts them.
std::string lint_report(const std::vector<LintFinding>& findings);

/// The entries of a file that has one on each line, and comments after `#`. Throws UsageError.
std::vector<std::string> read_allow_list(const std::string& path);

}  // namespace rehearse
