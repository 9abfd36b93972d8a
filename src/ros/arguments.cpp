#include "rehearse/ros/internal/arguments.hpp"

#include <algorithm>
#include <filesystem>
#include <regex>
#include <span>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <rcl/error_handling.h>
#include <rcl_yaml_param_parser/parser.h>

#include "rehearse/bus/names.hpp"
#include "rehearse/kernel/error.hpp"
#include "rehearse/kernel/spelling.hpp"

namespace rehearse::ros {
namespace {

[[noreturn]] void refuse_with_rcl_error(const std::string& what) {
  std::string text = rcl_get_error_string().str;
  rcl_reset_error();
  // The rest is a place in rcl's source.
  throw UsageError(what + ": " + text.substr(0, text.find(", at /")));
}

std::map<std::string, std::vector<std::string>> read_sections(const std::string& file) {
  if (!std::filesystem::is_regular_file(file)) {
    throw UsageError(fmt::format("the parameter file \"{}\" does not exist",
                                 std::filesystem::absolute(file).string()));
  }
  const std::unique_ptr<rcl_params_t, void (*)(rcl_params_t*)> table(
      rcl_yaml_node_struct_init(rcl_get_default_allocator()), rcl_yaml_node_struct_fini);
  if (!rcl_parse_yaml_file(file.c_str(), table.get())) {
    refuse_with_rcl_error(fmt::format("ROS 2 cannot read the parameter file \"{}\"", file));
  }
  std::map<std::string, std::vector<std::string>> sections;
  for (size_t i = 0; i < table->num_nodes; ++i) {
    const std::string node = table->node_names[i];
    const rcl_node_params_t& parameters = table->params[i];
    sections[node.starts_with('/') ? node : "/" + node].assign(
        parameters.parameter_names, parameters.parameter_names + parameters.num_params);
  }
  return sections;
}

/// rcl's YAML has no bytes, and cannot tell the type of an empty list.
bool has_yaml(const ParameterValue& value) {
  return value != ParameterValue() && value.text() != "[]" &&
         !std::holds_alternative<std::vector<uint8_t>>(value.variant());
}

rclcpp::ParameterValue to_rclcpp(const ParameterValue& value) {
  return std::visit(
      []<class T>(const T& held) {
        if constexpr (std::same_as<T, std::monostate>) {
          return rclcpp::ParameterValue();
        } else {
          return rclcpp::ParameterValue(held);
        }
      },
      value.variant());
}

}  // namespace

Arguments::Arguments(const ScenarioOptions& scenario, const LaunchOptions& options)
    : parameters_(options.parameters), words_{"--ros-args"} {
  const auto add = [this](const char* flag, const std::string& value) {
    words_.insert(words_.end(), {flag, value});
  };
  const NodeName node(options.name.value_or("node"), options.ns.value_or(scenario.ns));
  if (options.ns || node.ns() != "/") add("-r", "__ns:=" + node.ns());
  for (const auto& [from, to] : options.remap) {
    // This checks that each is a name, and so has no other rule inside it.
    (void)node.resolve(from);
    (void)node.resolve(to);
    add("-r", fmt::format("{}:={}", from, to));
  }
  for (const std::string& path : options.parameter_file) {
    files_.push_back({path, read_sections(path)});
    add("--params-file", path);
  }
  if (scenario.use_sim_time != SimTime::Off) parameters_.emplace("use_sim_time", true);
  for (const auto& [name, value] : parameters_) {
    if (name.find(':') != std::string::npos)
      throw UsageError(fmt::format("\"{}\" is not a parameter's name", name));
    if (has_yaml(value)) add("-p", name + ":=" + value.text());
  }
  const std::vector<const char*> argv = as_argv(words_);
  if (rcl_parse_arguments(static_cast<int>(words_.size()), argv.data(), rcl_get_default_allocator(),
                          &parsed_) != RCL_RET_OK) {
    refuse_with_rcl_error("ROS 2 does not accept the options");
  }
}

Arguments::~Arguments() {
  if (rcl_arguments_fini(&parsed_) != RCL_RET_OK) rcl_reset_error();
}

rclcpp::NodeOptions Arguments::node_options() const {
  rclcpp::NodeOptions options;
  options.arguments(words_);
  for (const auto& [name, value] : parameters_)
    options.append_parameter_override(name, to_rclcpp(value));
  return options;
}

void Arguments::enforce_overrides(rcl_params_t& table) const {
  for (size_t i = 0; i < table.num_nodes && !files_.empty(); ++i) {
    for (const auto& [name, value] : parameters_) {
      const std::span names(table.params[i].parameter_names, table.params[i].num_params);
      if (!has_yaml(value) || std::ranges::count(names, name) == 0) continue;
      if (!rcl_parse_yaml_value(table.node_names[i], name.c_str(), value.text().c_str(), &table))
        refuse_with_rcl_error(name);
    }
  }
}

std::set<std::string> Arguments::parameters_for(const std::vector<std::string>& nodes) const {
  std::set<std::string> names;
  for (const auto& [name, value] : parameters_) names.insert(name);
  for (const ParameterFile& file : files_) {
    for (const auto& [node, its_names] : file.sections) {
      if (std::ranges::count(nodes, node) > 0) names.insert(its_names.begin(), its_names.end());
    }
  }
  names.erase("use_sim_time");
  return names;
}

std::optional<std::string> Arguments::find_unused_file(
    const std::vector<std::string>& nodes) const {
  if (nodes.empty()) return std::nullopt;
  for (const ParameterFile& file : files_) {
    if (auto problem = file.explain_if_unused(nodes)) return problem;
  }
  return std::nullopt;
}

std::optional<std::string> Arguments::ParameterFile::explain_if_unused(
    const std::vector<std::string>& nodes) const {
  if (std::ranges::any_of(nodes,
                          [this](const std::string& node) { return sections.contains(node); }))
    return std::nullopt;
  std::vector<std::string> patterns;
  std::vector<std::string> plain_names;
  bool has_match = false;
  for (const auto& [pattern, names] : sections) {
    // "/**" is any number of parts of a name, and "/*" is one.
    const std::string expression =
        std::regex_replace(pattern, std::regex(R"(/\*\*)"), R"((/\w+){0,})");
    const std::regex matcher(std::regex_replace(expression, std::regex(R"(/\*)"), R"(/\w+)"));
    has_match = has_match || std::ranges::any_of(nodes, [&](const std::string& node) {
                  return std::regex_match(node, matcher);
                });
    patterns.push_back(pattern);
    if (pattern.find('*') == std::string::npos) plain_names.push_back(pattern);
  }
  // A wildcard does not excuse a section that looks like a slip for the node's name.
  if (has_match && did_you_mean(nodes.front(), plain_names).empty()) return std::nullopt;
  return fmt::format(
      "the parameter file \"{}\" has no section for {}. Its sections are for: {}. To allow that, "
      "launch it with .allow_undeclared = true.",
      path, nodes.front(), fmt::join(patterns, ", "));
}

std::vector<const char*> as_argv(const std::vector<std::string>& words) {
  std::vector<const char*> argv;
  argv.reserve(words.size() + 1);
  for (const std::string& word : words) argv.push_back(word.c_str());
  argv.push_back(nullptr);
  return argv;
}

}  // namespace rehearse::ros
