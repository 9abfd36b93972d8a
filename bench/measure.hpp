#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include <rehearse/rehearse.hpp>

#include "real_time.hpp"

namespace rehearse::bench {

using Figures = std::map<std::string, double>;

/// Runs `body` as a scenario, in a process of its own, and returns what it measured.
Figures measure(const ScenarioOptions& options, const std::function<Figures()>& body);

/// Runs the measurements in turn, several times over, so that a noisy moment does not favour one.
/// Returns the median of each figure.
Figures side_by_side(const std::vector<std::function<Figures()>>& measurements);

double median(std::vector<double> samples);

struct Target {
  double ratio;
  bool is_minimum;
};

/// Prints two times in nanoseconds, the first's ratio to the second, and how that meets `target`.
void compare(const Figures& figures, const std::string& first, const std::string& second,
             std::optional<Target> target);

}  // namespace rehearse::bench
