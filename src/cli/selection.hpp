#pragma once

#include <string>
#include <vector>

#include "rehearse/bag/bag.hpp"

namespace rehearse::cli {

struct Selection {
  std::vector<std::string> topics;
  std::vector<std::string> exclude;
  /// Folders of `.msg` files.
  std::vector<std::string> types;
};

/// Throws UsageError for a pattern that matches none of the `names` of `place`.
std::vector<std::string> select(std::vector<std::string> names, const Selection& selection,
                                const std::string& place);

/// Throws BagError, which names every one of the topics that cannot be decoded.
void require_definitions(const Bag& bag, const std::vector<std::string>& names);

}  // namespace rehearse::cli
