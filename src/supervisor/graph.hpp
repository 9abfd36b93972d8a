#pragma once

#include <concepts>
#include <functional>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>
#include <variant>

#include "rehearse/supervisor/arguments.hpp"
#include "rehearse/supervisor/node.hpp"
#include "rehearse/supervisor/rclcpp_node.hpp"
#include "rehearse/topology/topology.hpp"

namespace rehearse {

namespace detail {

class Instance;
class Ward;

// How each kind of node begins a life.

using WorkerRecipe = std::function<Task<>(Worker&, Belongings&)>;
using UnitRecipe = std::function<std::unique_ptr<Unit>(Belongings&)>;
using ThreadRecipe = std::function<void(ThreadWorker&, Belongings&)>;
struct RclcppRecipe {
  std::function<MadeNode(const rclcpp::NodeOptions&, Belongings&)> make;
  bool takes_options;
  /// Named here, so that only a graph that has such a node links to rclcpp.
  std::unique_ptr<Instance> (*spawn)(Ward&);
};
using Recipe = std::variant<WorkerRecipe, UnitRecipe, ThreadRecipe, RclcppRecipe>;

std::unique_ptr<Instance> spawn_rclcpp_node(Ward& ward);

template <class T>
Task<> keep_exit_value(Task<T> task, Belongings& belongings) {
  belongings.set_exit_value(std::make_shared<T>(co_await std::move(task)));
}

template <class Function, class Self, class... Arguments>
using ResultOf = std::invoke_result_t<Function&, Self&, Passed<Arguments, Self*>...>;

/// The function is copied for each life, and lasts as long, since a coroutine refers to its lambda.
template <class Self, class Function, class... Arguments>
auto call_worker(Self& self, Belongings& belongings, const Function& function,
                 const Arguments&... arguments) {
  const auto call = [&self, &copy = belongings.keep(function)](auto&&... passed) {
    return std::invoke(copy, self, std::forward<decltype(passed)>(passed)...);
  };
  return call_with(belongings, &self, call, arguments...);
}

}  // namespace detail

/// Nodes, with their dependencies and their resources. Give it to `supervise` in a scenario, or to
/// `run` in `main`.
///
/// Declare it on one thread, before it is supervised. A mistake throws UsageError, and leaves the
/// graph as it was. Destroying it destroys the workers and joins the threads that are left, so what
/// they refer to must be declared before it.
class Graph {
 public:
  Graph();
  Graph(Graph&& other) noexcept;
  Graph& operator=(Graph&& other) noexcept;
  ~Graph();

  /// A coroutine: `Task<R> function(Worker& self, ...)`. Returns a GraphNode, or if it has a result
  /// a NodeWithExit. The name follows ROS 2's rules for nodes.
  template <class Function, class... Arguments>
  auto& node(const std::string& name, Function function, NodeSpec spec = {},
             Arguments... arguments) {
    static_assert(
        requires { typename detail::ResultOf<Function, Worker, Arguments...>::Result; },
        "A worker returns a Task, and takes a Worker&, then for each argument in order: T& for "
        "lend, "
        "T for consume, Provider<T> for provides, Receiver<T> for reads, Publisher<T> for writes");
    using Result = typename detail::ResultOf<Function, Worker, Arguments...>::Result;
    const detail::WorkerRecipe recipe = [=](Worker& self, detail::Belongings& belongings) {
      if constexpr (std::is_void_v<Result>) {
        return detail::call_worker(self, belongings, function, arguments...);
      } else {
        return keep_exit_value(detail::call_worker(self, belongings, function, arguments...),
                               belongings);
      }
    };
    return declare<Result>(name, std::move(spec), recipe, arguments...);
  }

  /// A hand-written thread: `R function(ThreadWorker& self, ...)`.
  template <class Function, class... Arguments>
  auto& thread(const std::string& name, Function function, NodeSpec spec = {},
               Arguments... arguments) {
    static_assert(
        requires { typename detail::ResultOf<Function, ThreadWorker, Arguments...>; },
        "A thread's function takes a ThreadWorker&, and then its arguments as a worker does");
    using Result = detail::ResultOf<Function, ThreadWorker, Arguments...>;
    static_assert(
        !requires { typename Result::promise_type; },
        "A thread's function is not a coroutine. Declare a coroutine with node()");
    const detail::ThreadRecipe recipe = [=](ThreadWorker& self, detail::Belongings& belongings) {
      if constexpr (std::is_void_v<Result>) {
        detail::call_worker(self, belongings, function, arguments...);
      } else {
        belongings.set_exit_value(std::make_shared<Result>(
            detail::call_worker(self, belongings, function, arguments...)));
      }
    };
    return declare<Result>(name, std::move(spec), recipe, arguments...);
  }

  /// A unit, which takes `name` in place of its own.
  template <std::derived_from<Unit> T, class... Arguments>
  GraphNode& node(const std::string& name, NodeSpec spec = {}, Arguments... arguments) {
    const detail::UnitRecipe recipe = [=](detail::Belongings& belongings) {
      const auto make = [](auto&&... passed) {
        return std::make_unique<T>(std::forward<decltype(passed)>(passed)...);
      };
      return detail::call_with(belongings, nullptr, make, arguments...);
    };
    return declare<void>(name, std::move(spec), recipe, arguments...);
  }

  /// An rclcpp node, made and spun on a thread of its own. A lifecycle node is activated. It takes
  /// `name` in place of its own if its constructor takes NodeOptions.
  template <RclcppNode T, class... Arguments>
  GraphNode& node(const std::string& name, NodeSpec spec = {}, Arguments... arguments) {
    const auto make = [=](const rclcpp::NodeOptions& options, detail::Belongings& belongings) {
      const auto construct = [&](auto&&... passed) {
        return detail::make_node<T>(options, std::forward<decltype(passed)>(passed)...);
      };
      const auto made = detail::call_with(belongings, nullptr, construct, arguments...);
      return detail::managed(made);
    };
    const detail::RclcppRecipe recipe{
        make, detail::TakesNodeOptions<T, detail::Passed<Arguments>...>, detail::spawn_rclcpp_node};
    return declare<void>(name, std::move(spec), recipe, arguments...);
  }

  template <class T>
  Slot<T>& resource(std::string name) {
    return static_cast<Slot<T>&>(add_gate(std::make_unique<Slot<T>>(plan(), std::move(name))));
  }

  ExecutorSlot& executor(std::string name);

  /// Throws UsageError, with the nearest name, if there is no such node.
  GraphNode& operator[](const std::string& name);

  /// What has been declared, for `diagram` and `lint`. Topics are in it only where they were given
  /// with `reads` and `writes`. `Supervisor::topology` has the rest.
  [[nodiscard]] Topology topology() const;

  /// For Rehearse itself. Throws UsageError once the graph has been moved from.
  [[nodiscard]] detail::Plan& plan() const;

 private:
  using MakeNode = std::function<std::unique_ptr<GraphNode>(detail::NodeRecord&)>;

  template <class Result, class... Arguments>
  auto& declare(const std::string& name, NodeSpec spec, detail::Recipe recipe,
                const Arguments&... arguments) {
    detail::Needs needs;
    (needs.add(arguments), ...);
    if constexpr (std::is_void_v<Result>) {
      return add_node(name, std::move(spec), std::move(recipe), std::move(needs), {}, {});
    } else {
      auto slot = std::make_unique<Slot<Result>>(plan(), name + ".exit");
      const MakeNode make = [&exit = *slot](detail::NodeRecord& record) {
        return std::make_unique<NodeWithExit<Result>>(record, exit);
      };
      return static_cast<NodeWithExit<Result>&>(add_node(name, std::move(spec), std::move(recipe),
                                                         std::move(needs), std::move(slot), make));
    }
  }

  GraphNode& add_node(const std::string& name, NodeSpec spec, detail::Recipe recipe,
                      detail::Needs needs, std::unique_ptr<detail::AnySlot> exit_slot,
                      const MakeNode& make);
  detail::Gate& add_gate(std::unique_ptr<detail::Gate> gate);

  std::unique_ptr<detail::Plan> plan_;
};

}  // namespace rehearse
