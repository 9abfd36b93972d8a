#pragma once

#include <map>
#include <string>
#include <vector>

#include <geometry_msgs/msg/transform_stamped.hpp>

#include "rehearse/scenario/internal/run.hpp"

namespace rehearse::ros {

/// Who last published each link of the tf tree, and when. tf2 itself gives the latest transform
/// however old it is.
class FrameLinks {
 public:
  void note(const geometry_msgs::msg::TransformStamped& transform, const Event& event,
            bool is_static);

  /// Says why the chain between two connected frames is not current, or returns an empty string.
  /// One of its links must have come after `since`. A link that came after `start` is current
  /// whatever has become of its publisher.
  [[nodiscard]] std::string explain_if_outdated(Run& run, const std::string& first,
                                                const std::string& second, Mark since,
                                                Mark start) const;

 private:
  /// The times of a link's updates, on one clock.
  struct Updates {
    size_t count = 0;
    Duration last{};
    Duration longest_gap{};

    void add(Duration time);
    /// How long the link may go without another.
    [[nodiscard]] Duration longest_silence() const;
  };

  struct Link {
    std::string parent;
    std::string child;
    bool is_static = false;
    uint64_t seq = 0;
    /// An index in the graph.
    uint32_t publisher = 0;
    Updates arrivals;
    Updates stamps;
  };

  [[nodiscard]] std::vector<const Link*> links_to_root(const std::string& frame) const;

  /// By child frame.
  std::map<std::string, Link> links_;
};

}  // namespace rehearse::ros
