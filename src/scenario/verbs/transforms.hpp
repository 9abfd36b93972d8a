#pragma once

#include <string>

#include <geometry_msgs/msg/transform_stamped.hpp>

#include "rehearse/scenario/descriptor.hpp"
#include "rehearse/scenario/options.hpp"

namespace rehearse {

/// The verbs on `/tf` and `/tf_static`. They need tf2.
class TransformVerbs {
 public:
  /// Publishes the pose of `child` in `parent`, stamped with ROS time.
  static void publish_transform(const std::string& parent, const std::string& child,
                                const geometry_msgs::msg::Transform& transform,
                                const PublishOptions& options = {},
                                const Location& where = Location::current());

  /// Latches it, together with those that the scenario has published before.
  static void publish_static_transform(const std::string& parent, const std::string& child,
                                       const geometry_msgs::msg::Transform& transform,
                                       const PublishOptions& options = {},
                                       const Location& where = Location::current());

  /// Waits until the latest pose of `child` in `parent`, through any frames between, matches.
  static geometry_msgs::msg::Transform expect_transform(
      const std::string& parent, const std::string& child,
      const Where<geometry_msgs::msg::Transform>& condition = {}, const WaitOptions& options = {},
      const Location& where = Location::current());
};

}  // namespace rehearse
