#include "rehearse/scenario/verbs/transforms.hpp"

#include "rehearse/bus/stamp.hpp"
#include "rehearse/scenario/internal/verb.hpp"

namespace rehearse {
namespace {

void send_transform(bool is_static, const std::string& parent, const std::string& child,
                    const geometry_msgs::msg::Transform& transform, const PublishOptions& options,
                    const Location& where) {
  perform(is_static ? "publish_static_transform" : "publish_transform", child, where,
          [&](Verb& verb) {
            geometry_msgs::msg::TransformStamped stamped;
            stamped.header.set__stamp(to_stamp(verb.run().timekeeper().clock().now()))
                .set__frame_id(parent);
            stamped.set__child_frame_id(child).set__transform(transform);
            verb.run().ros().publish_transform(stamped, is_static, options, where);
          });
}

}  // namespace

void TransformVerbs::publish_transform(const std::string& parent, const std::string& child,
                                       const geometry_msgs::msg::Transform& transform,
                                       const PublishOptions& options, const Location& where) {
  send_transform(false, parent, child, transform, options, where);
}

void TransformVerbs::publish_static_transform(const std::string& parent, const std::string& child,
                                              const geometry_msgs::msg::Transform& transform,
                                              const PublishOptions& options,
                                              const Location& where) {
  send_transform(true, parent, child, transform, options, where);
}

geometry_msgs::msg::Transform TransformVerbs::expect_transform(
    const std::string& parent, const std::string& child,
    const Where<geometry_msgs::msg::Transform>& condition, const WaitOptions& options,
    const Location& where) {
  return perform("expect_transform", child, where, [&](Verb& verb) {
    return verb.run().ros().expect_transform(verb, parent, child, condition, options).transform;
  });
}

}  // namespace rehearse
