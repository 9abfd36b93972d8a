#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>

namespace rehearse {

/// Notices work that keeps causing more work while virtual time stands still.
///
/// A burst of a million messages through a short pipeline is not a loop, so only tasks at the end
/// of a long chain of causes count.
class LoopDetector {
 public:
  explicit LoopDetector(uint64_t limit) : limit_(limit) {}

  /// Time moved, or the world came to rest.
  void reset() {
    if (count_ > limit_) members_.clear();
    count_ = 0;
  }

  /// Notes a task that had `depth` causes in a row. Returns a description once there is a loop.
  std::optional<std::string> note(uint32_t depth, const std::string& label,
                                  const std::string& owner) {
    if (depth <= pipeline_depth || ++count_ <= limit_) return std::nullopt;
    return note_member(label, owner);
  }

 private:
  static constexpr uint32_t pipeline_depth = 16;

  std::optional<std::string> note_member(const std::string& label, const std::string& owner);

  uint64_t limit_;
  uint64_t count_ = 0;
  std::set<std::string> members_;
};

}  // namespace rehearse
