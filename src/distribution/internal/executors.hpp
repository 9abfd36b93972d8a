#pragma once

// The executors that not every rclcpp has. Each function returns null where its executor is
// missing.

#include <memory>

#include <rclcpp/executor.hpp>

#include "rehearse/distribution/distribution.hpp"

#if REHEARSE_SINCE_JAZZY
#include <rclcpp/experimental/executors/events_executor/events_executor.hpp>
#endif

// Jazzy got it in a patch release.
#if __has_include(<rclcpp/executors/events_cbg_executor/events_cbg_executor.hpp>)
#include <rclcpp/executors/events_cbg_executor/events_cbg_executor.hpp>
#define REHEARSE_HAS_EVENTS_CBG_EXECUTOR true
#else
#define REHEARSE_HAS_EVENTS_CBG_EXECUTOR false
#endif

namespace rehearse::distribution {

inline constexpr bool has_events_executor = REHEARSE_SINCE_JAZZY;
inline constexpr bool has_events_cbg_executor = REHEARSE_HAS_EVENTS_CBG_EXECUTOR;

inline std::shared_ptr<rclcpp::Executor> make_events_executor(
    [[maybe_unused]] const rclcpp::ExecutorOptions& options) {
#if REHEARSE_SINCE_JAZZY
  using rclcpp::experimental::executors::EventsExecutor;
#endif
#if REHEARSE_SINCE_LYRICAL
  return std::make_shared<EventsExecutor>(options);
#elif REHEARSE_SINCE_JAZZY
  return std::make_shared<EventsExecutor>(
      std::make_unique<rclcpp::experimental::executors::SimpleEventsQueue>(), false, options);
#else
  return nullptr;
#endif
}

inline std::shared_ptr<rclcpp::Executor> make_events_cbg_executor(
    [[maybe_unused]] const rclcpp::ExecutorOptions& options) {
#if REHEARSE_HAS_EVENTS_CBG_EXECUTOR
  return std::make_shared<rclcpp::executors::EventsCBGExecutor>(options);
#else
  return nullptr;
#endif
}

}  // namespace rehearse::distribution
