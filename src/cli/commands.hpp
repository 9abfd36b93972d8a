#pragma once

// The commands of the `rehearse` program. Each returns the exit code, or throws.

#include <optional>
#include <string>
#include <vector>

#include "rehearse/bag/compare.hpp"
#include "rehearse/bag/recorder.hpp"
#include "rehearse/bag/replay_options.hpp"
#include "rehearse/cli/selection.hpp"
#include "rehearse/topology/topology.hpp"

namespace rehearse::cli {

int info(const std::string& path, bool as_json);
int cat(const std::string& path, const Selection& selection);
int diff(const std::string& first, const std::string& second, const Selection& selection,
         const Tolerances& tolerances, bool allow_truncated);
int record(const std::string& path, const Selection& selection, RecorderOptions options,
           Duration duration);
int play(const std::string& path, const Selection& selection, ReplayOptions options,
         bool on_network);
int report(const std::string& path, const std::string& output, const Selection& selection,
           Duration from, Duration to);
int merge(const std::vector<std::string>& paths, const std::string& junit);
int graph(const std::string& path, View view);
int lint(const std::string& path, std::vector<std::string> allow,
         const std::vector<std::string>& allow_files);

}  // namespace rehearse::cli
