#pragma once

// Concepts for the type that a verb is given. Where a plain one would only rule an overload out,
// and leave pages of candidates, these stop the build with one sentence.

#include <type_traits>

#include "rehearse/message/type.hpp"

namespace rehearse {
namespace detail {

template <class T>
consteval bool require_message() {
  constexpr bool is_pointer = requires(T pointer) { *pointer; };
  static_assert(!RosService<T>,
                "A service type is used for a topic. Use mock_service, call_service or "
                "expect_service_call.");
  static_assert(!RosAction<T>,
                "An action type is used for a topic. Use mock_action, send_goal or expect_goal.");
  static_assert(RosMessage<T> || RosService<T> || RosAction<T> || is_pointer,
                "A topic carries ROS messages, such as std_msgs::msg::Int32().set__data(1).");
  static_assert(!is_pointer, "A topic carries ROS messages. Pass the message, and not a pointer.");
  return true;
}

/// For a `static_assert` that fails only once its template is used.
template <class...>
inline constexpr bool is_never = false;

}  // namespace detail

template <class T>
concept TopicType = detail::require_message<T>();

}  // namespace rehearse
