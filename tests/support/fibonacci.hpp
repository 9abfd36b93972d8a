#pragma once

// The action of the tutorials in ros2/demos, which Lyrical takes from another package.

#if __has_include(<action_tutorials_interfaces/action/fibonacci.hpp>)
#include <action_tutorials_interfaces/action/fibonacci.hpp>
using action_tutorials_interfaces::action::Fibonacci;
inline constexpr const char* fibonacci_feedback_field = "partial_sequence";
#else
#include <example_interfaces/action/fibonacci.hpp>
using example_interfaces::action::Fibonacci;
inline constexpr const char* fibonacci_feedback_field = "sequence";
#endif
