#pragma once

// The commands of the `rehearse` program. Each returns the exit code, or throws.

#include <optional>
#include <string>
#include <vector>

#include "rehearse/bag/compare.hpp"
#include "rehearse/bag/recorder.hpp"
#include "rehearse/bag/replay_options.hpp"

namespace rehearse::cli {

struct Selection {
  std::vector<std::string> topics;
  std::vector<std::string> exclude;
  /// Folders of `.msg` files.
  std::vector<std::string> types;
};

int info(const std::string& path, bool as_json);
int cat(const std::string& path, const Selection& selection);
int diff(const std::string& first, const std::string& second, const Selection& selection,
         const Tolerances& tolerances, bool allow_truncated);
int record(const std::string& path, const Selection& selection, RecorderOptions options,
           Duration duration);
int play(const std::string& path, const Selection& selection, ReplayOptions options);

}  // namespace rehearse::cli
