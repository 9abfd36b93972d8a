// rclcpp_action specializes std::less for a goal's id, which our headers must not have used by
// then.

// clang-format off
#include <rehearse/rehearse.hpp>
#include <rclcpp_action/types.hpp>
// clang-format on
