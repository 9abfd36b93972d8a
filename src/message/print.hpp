#pragma once

#include <string>
#include <string_view>

#include "rehearse/message/value.hpp"

namespace rehearse {

/// One line for a person to read, such as `{mode: 2, pose: {x: 1.5}}`. Long lists and strings are
/// abbreviated, with their full size.
std::string to_text(const FieldValue& value);

/// `text` in quotes, with control characters escaped, abbreviated if it is long.
std::string quote(std::string_view text);

/// The shortest digits that read back as `number`.
std::string format_number(Number number);

}  // namespace rehearse
