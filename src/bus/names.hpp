#pragma once

#include <map>
#include <string>
#include <string_view>

namespace rehearse {

/// A node's name and namespace, against which the names that it uses are resolved.
class NodeName {
 public:
  /// `ns` may be empty, and may lack its leading slash. Throws UsageError if either is invalid.
  NodeName(std::string_view name, std::string_view ns);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::string& ns() const { return ns_; }

  /// "/robot1/cleaner".
  [[nodiscard]] std::string full() const { return prefix() + name_; }

  /// The full name of a topic, service or action, by ROS 2's rules: a relative name goes under the
  /// namespace, `~` is the node, and `{node}`, `{ns}` and `{namespace}` are substituted. Throws
  /// UsageError, saying which rule is broken.
  [[nodiscard]] std::string resolve(std::string_view name) const;

 private:
  [[nodiscard]] std::string prefix() const { return ns_ == "/" ? ns_ : ns_ + "/"; }

  std::string name_;
  std::string ns_;
};

/// Resolves a node's names, and then replaces those that it has been told to.
class Remapping {
 public:
  /// Throws as `NodeName::resolve` does.
  Remapping(NodeName node, const std::map<std::string, std::string>& rules);

  [[nodiscard]] const NodeName& node() const { return node_; }
  [[nodiscard]] std::string resolve(std::string_view name) const;

 private:
  NodeName node_;
  std::map<std::string, std::string> rules_;
};

/// Whether `name` is one of the topics and services that an action is made of. Their traffic enters
/// the event log as goals, feedback and results, not as messages and requests.
inline bool is_part_of_action(const std::string& name) {
  return name.find("/_action/") != std::string::npos;
}

/// The action's own name for a part of one, and any other name as it is.
inline std::string public_name(const std::string& name) {
  return name.substr(0, name.find("/_action/"));
}

}  // namespace rehearse
