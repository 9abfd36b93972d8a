#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace rehearse {

/// ` Did you mean "<nearest>"?`, or nothing if no candidate is near enough to be a slip.
std::string did_you_mean(std::string_view name, const std::vector<std::string>& candidates);

/// "1 message", "12 messages".
std::string count_of(size_t count, std::string_view noun);

}  // namespace rehearse
