#pragma once

#include <set>
#include <string>
#include <vector>

#include <rcl/arguments.h>
#include <rclcpp/node_options.hpp>

#include "rehearse/scenario/options.hpp"

namespace rehearse::ros {

/// A launch's options, in the forms in which ROS 2 takes them.
class Arguments {
 public:
  /// Throws UsageError for a name, a value or a file that ROS 2 does not accept.
  Arguments(const ScenarioOptions& scenario, const LaunchOptions& options);
  Arguments(const Arguments&) = delete;
  Arguments& operator=(const Arguments&) = delete;
  ~Arguments();

  /// As a command line has them, from "--ros-args" on.
  [[nodiscard]] const std::vector<std::string>& words() const { return words_; }
  [[nodiscard]] const rcl_arguments_t& parsed() const { return parsed_; }
  [[nodiscard]] rclcpp::NodeOptions node_options() const;

  /// Makes `.parameters` win in a table that was read from `parsed()`. ROS 2 files them under the
  /// wildcard, which a node's own section can beat.
  void enforce_overrides(rcl_params_t& table) const;

  /// The parameters that were given to any of `nodes` by name, and not through a wildcard.
  [[nodiscard]] std::set<std::string> parameters_for(const std::vector<std::string>& nodes) const;

  /// Says so if there is a parameter file with nothing in it for any of `nodes`.
  [[nodiscard]] std::optional<std::string> find_unused_file(
      const std::vector<std::string>& nodes) const;

 private:
  struct ParameterFile {
    std::string path;
    /// The names of the parameters in each section.
    std::map<std::string, std::vector<std::string>> sections;

    [[nodiscard]] std::optional<std::string> explain_if_unused(
        const std::vector<std::string>& nodes) const;
  };

  std::vector<ParameterFile> files_;
  std::map<std::string, ParameterValue> parameters_;
  std::vector<std::string> words_;
  rcl_arguments_t parsed_ = rcl_get_zero_initialized_arguments();
};

/// The words as a program's `argv`, which they must outlive.
std::vector<const char*> as_argv(const std::vector<std::string>& words);

}  // namespace rehearse::ros
