#pragma once

// What differs in rclcpp.

#include <memory>

#include <rclcpp/context.hpp>
#include <rclcpp/graph_listener.hpp>

#include "rehearse/distribution/distribution.hpp"

namespace rehearse::distribution {

#if REHEARSE_SINCE_LYRICAL

/// How the functions that we intercept take a shared pointer or a callback.
template <class T>
using Parameter = const T&;

inline constexpr const char* shutdown_symbol =
    "_ZN6rclcpp8shutdownERKSt10shared_ptrINS_7ContextEERKNSt7__cxx1112basic_stringIcSt11char_"
    "traitsIcESaIcEEE";
inline constexpr const char* publisher_intra_process_symbol =
    "_ZN6rclcpp13PublisherBase19setup_intra_processEmRKSt10shared_ptrINS_"
    "12experimental19IntraProcessManagerEE";

inline auto graph_listener_of(const rclcpp::Context::SharedPtr& context) {
  return context->get_graph_listener();
}

#else

template <class T>
using Parameter = T;

inline constexpr const char* shutdown_symbol =
    "_ZN6rclcpp8shutdownESt10shared_ptrINS_7ContextEERKNSt7__cxx1112basic_stringIcSt11char_"
    "traitsIcESaIcEEE";
inline constexpr const char* publisher_intra_process_symbol =
    "_ZN6rclcpp13PublisherBase19setup_intra_processEmSt10shared_ptrINS_"
    "12experimental19IntraProcessManagerEE";

inline auto graph_listener_of(const rclcpp::Context::SharedPtr& context) {
  return context->get_sub_context<rclcpp::graph_listener::GraphListener>(context);
}

#endif

}  // namespace rehearse::distribution
