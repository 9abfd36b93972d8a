#include "rehearse/ros/internal/warm_up.hpp"

#include <dlfcn.h>
#include <link.h>

#include <array>
#include <thread>

#include <rcl_interfaces/msg/log.hpp>
#include <rclcpp/executors/single_threaded_executor.hpp>
#include <rclcpp/node.hpp>

#include "rehearse/ros/rmw/world.hpp"
#include "rehearse/sim/transport.hpp"
#include "rehearse/threads/capture.hpp"

namespace rehearse::ros {
namespace {

/// rosidl loads a package's introspection when one of its types is first used, which is in a run.
void load_introspection() {
  std::vector<std::string> libraries;
  dl_iterate_phdr(
      [](dl_phdr_info* object, size_t /*size*/, void* list) {
        static_cast<std::vector<std::string>*>(list)->emplace_back(object->dlpi_name);
        return 0;
      },
      &libraries);
  for (std::string& path : libraries) {
    if (!path.ends_with("__rosidl_typesupport_cpp.so")) continue;
    (void)dlopen(path.insert(path.rfind("cpp.so"), "introspection_").c_str(), RTLD_NOW);
  }
}

void run_a_node() {
  // On Humble a context and its graph listener own each other, so neither is ever freed. This keeps
  // them reachable, or a leak checker would fail every scenario.
  static const auto& context = *new std::shared_ptr(std::make_shared<rclcpp::Context>());
  const std::array argv{"--ros-args", "--disable-external-lib-logs"};
  context->init(argv.size(), argv.data());
  {
    const auto node = std::make_shared<rclcpp::Node>(
        "warm_up",
        rclcpp::NodeOptions().context(context).arguments({"--ros-args", "-p", "value:=1"}));
    const auto timer = node->create_wall_timer(std::chrono::seconds(0), [] {});
    node->declare_parameter("value", 0);
    rclcpp::ExecutorOptions options;
    options.context = context;
    rclcpp::executors::SingleThreadedExecutor executor(options);
    executor.add_node(node);
    const auto listener = node->create_subscription<rcl_interfaces::msg::Log>(
        "rosout", 1, [](const rcl_interfaces::msg::Log& /*line*/) {});
    node->create_publisher<rcl_interfaces::msg::Log>("rosout", 1)
        ->publish(rcl_interfaces::msg::Log());
    executor.spin_some();
    executor.cancel();
  }
  context->shutdown("warm");
}

}  // namespace

void warm_up() {
  static bool is_warm = false;
  // A program that has initialized rclcpp itself is told so by its first run.
  if (std::exchange(is_warm, true) || !rclcpp::get_contexts().empty()) return;
  load_introspection();
  Scheduler scheduler({});
  Bus bus(scheduler, {}, make_sim_transport);
  capture_threads(scheduler);
  rmw::serve(bus);
  std::thread(run_a_node).join();
  rmw::close();
  release_threads();
}

}  // namespace rehearse::ros
