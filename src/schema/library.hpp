#pragma once

#include <map>
#include <string>
#include <vector>

#include "rehearse/schema/schema.hpp"

namespace rehearse {

/// Finds a type by its name alone. It looks in the user's folders, then among the compiled types
/// that the program has used, then in the packages of `AMENT_PREFIX_PATH`.
class TypeLibrary {
 public:
  /// Each folder holds packages at any depth, as in `src/my_msgs/msg/Pose.msg`, or is one package,
  /// or has the files itself. Throws UsageError if one is not a folder.
  explicit TypeLibrary(const std::vector<std::string>& folders = {});

  /// Throws SchemaError, which names the type that is missing or invalid.
  [[nodiscard]] const MessageType& get(const std::string& name) const;

  /// Null where `get` would throw.
  [[nodiscard]] const MessageType* find(const std::string& name) const;

 private:
  /// Paths, by "pkg/msg/Pose". Those of files whose package is not known are also under "Pose".
  std::map<std::string, std::string> files_;
};

}  // namespace rehearse
