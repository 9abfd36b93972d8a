#include <filesystem>
#include <sstream>

#include <class_loader/class_loader.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <rclcpp_components/node_factory.hpp>

#include "rehearse/distribution/internal/ament_index.hpp"
#include "rehearse/kernel/error.hpp"
#include "rehearse/kernel/spelling.hpp"
#include "rehearse/ros/internal/loading.hpp"

namespace rehearse::ros {
namespace {

std::string find_library(const std::string& package, const std::string& class_name) {
  std::string index;
  std::string prefix;
  std::vector<std::string> names;
  if (package.empty() || !distribution::get_resource("rclcpp_components", package, index, prefix)) {
    for (const auto& [name, path] : distribution::get_resources("rclcpp_components"))
      names.push_back(name);
    throw UsageError(fmt::format("no package \"{}\" with components is installed and sourced.{}",
                                 package, did_you_mean(package, names)));
  }
  // Each line is a class, a semicolon and a path.
  std::istringstream lines(index);
  for (std::string name, path; std::getline(lines, name, ';') && std::getline(lines, path);) {
    if (name == class_name) return std::filesystem::path(prefix) / path;
    names.push_back(name);
  }
  throw UsageError(fmt::format("package \"{}\" has no such component.{} It has: {}.", package,
                               did_you_mean(class_name, names), fmt::join(names, ", ")));
}

}  // namespace

detail::NodeFactory load_component(const std::string& package, const std::string& class_name) {
  using rclcpp_components::NodeFactory;
  static auto& loaders = *new std::map<std::string, class_loader::ClassLoader>;
  const std::string library = find_library(package, class_name);
  class_loader::ClassLoader& loader = loaders.try_emplace(library, library).first->second;
  const std::string wrapped = "rclcpp_components::NodeFactoryTemplate<" + class_name + ">";
  const std::shared_ptr<NodeFactory> factory = loader.createInstance<NodeFactory>(
      loader.isClassAvailable<NodeFactory>(wrapped) ? wrapped : class_name);
  return [factory](const rclcpp::NodeOptions& options) {
    rclcpp_components::NodeInstanceWrapper wrapper = factory->create_node_instance(options);
    return detail::MadeNode{wrapper.get_node_instance(), wrapper.get_node_base_interface()};
  };
}

}  // namespace rehearse::ros
