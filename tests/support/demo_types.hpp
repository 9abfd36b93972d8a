#pragma once

// The types of ros2/demos, which Lyrical takes from another package.

#if __has_include(<action_tutorials_interfaces/action/fibonacci.hpp>)
#include <action_tutorials_interfaces/action/fibonacci.hpp>
#include <std_msgs/msg/string.hpp>
using DemoString = std_msgs::msg::String;
using action_tutorials_interfaces::action::Fibonacci;
inline constexpr const char* fibonacci_feedback_field = "partial_sequence";
#else
#include <example_interfaces/action/fibonacci.hpp>
#include <example_interfaces/msg/string.hpp>
using DemoString = example_interfaces::msg::String;
using example_interfaces::action::Fibonacci;
inline constexpr const char* fibonacci_feedback_field = "sequence";
#endif
