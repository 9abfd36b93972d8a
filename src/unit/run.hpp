#pragma once

#include <concepts>
#include <memory>
#include <utility>

#include "rehearse/unit/unit.hpp"

namespace rehearse {

namespace detail {
int run_process(int argc, const char* const* argv, const UnitHost::Factory& make);
}  // namespace detail

/// The whole of `main()` for a unit that is a process: runs a `T`, made from `arguments`, on the
/// live world until SIGINT or SIGTERM.
///
/// Like a ROS 2 node, it follows `ROS_DOMAIN_ID` and `ROS_LOCALHOST_ONLY`, and after `--ros-args`
/// it takes `-r from:=to`, `-r __ns:=/ns`, `-r __node:=name` and `-p use_sim_time:=true`. Returns
/// 0, or 1 after printing why it could not start or which callback threw.
template <std::derived_from<Unit> T, class... Arguments>
int run(int argc, const char* const* argv, Arguments&&... arguments) {
  return detail::run_process(
      argc, argv, [&] { return std::make_unique<T>(std::forward<Arguments>(arguments)...); });
}

}  // namespace rehearse
