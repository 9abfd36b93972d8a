#pragma once

#include <memory>

#include "rehearse/scenario/internal/verb.hpp"

namespace rehearse::ros {

/// The verbs on transforms, as RosSession declares them. Without tf2 they throw UsageError.
class Transforms {
 public:
  Transforms();
  ~Transforms();

  void publish(const geometry_msgs::msg::TransformStamped& transform, bool is_static,
               const PublishOptions& options, const Location& where);
  geometry_msgs::msg::TransformStamped expect(Verb& verb, const std::string& parent,
                                              const std::string& child, const Condition& condition,
                                              const WaitOptions& options);

 private:
  struct State;
  State& state();

  std::unique_ptr<State> state_;
};

}  // namespace rehearse::ros
