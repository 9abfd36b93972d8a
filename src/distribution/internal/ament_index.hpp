#pragma once

// Lyrical deprecates these functions, and Humble does not have their replacements.

#include <map>
#include <string>

#include <ament_index_cpp/get_package_prefix.hpp>
#include <ament_index_cpp/get_resource.hpp>
#include <ament_index_cpp/get_resources.hpp>

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

namespace rehearse::distribution {

inline std::string get_package_prefix(const std::string& package) {
  return ament_index_cpp::get_package_prefix(package);
}

inline bool get_resource(const std::string& type, const std::string& name, std::string& content,
                         std::string& prefix) {
  return ament_index_cpp::get_resource(type, name, content, &prefix);
}

inline std::map<std::string, std::string> get_resources(const std::string& type) {
  return ament_index_cpp::get_resources(type);
}

}  // namespace rehearse::distribution

#pragma GCC diagnostic pop
