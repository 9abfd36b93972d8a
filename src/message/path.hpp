#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "rehearse/message/value.hpp"

namespace rehearse {

/// The way to a part of a message: "pose.position.x", "ranges[3]".
class FieldPath {
 public:
  explicit FieldPath(std::string text);

  /// The shape of that part of a `shape`, which is itself at `parent`. Throws UsageError if there
  /// is no such part, or if the text is not a path.
  [[nodiscard]] Shape check(Shape shape, const std::string& parent = "") const;

  /// Needs a value whose shape `check` accepts. Nothing if a list on the way is too short.
  [[nodiscard]] std::optional<FieldValue> find_in(FieldValue value) const;

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  /// A field's name, or an index in a list.
  using Step = std::variant<std::string, size_t>;

  static std::vector<Step> parse(std::string_view path);

  std::string text_;
  std::vector<Step> steps_;
};

/// "pose" and "x" give "pose.x". An empty `path` gives `field`.
std::string join_path(const std::string& path, const std::string& field);

}  // namespace rehearse
