#pragma once

#include <string>
#include <string_view>

#include "rehearse/message/value.hpp"

namespace rehearse::cli {

/// Bytes that are not UTF-8 become U+FFFD.
void append_json(std::string_view text, std::string& out);

/// JSON has no NaN or infinity, so those are the strings "NaN", "Infinity" and "-Infinity".
void append_json(const FieldValue& value, std::string& out);

/// The same for a web page. Long lists and strings end in a string that says how much is left out,
/// and integers that JavaScript would round are strings.
void append_brief_json(const FieldValue& value, std::string& out);

}  // namespace rehearse::cli
