#pragma once

// Types for options that hold text. With a plain `std::string`, `{"a", "b"}` compiles as a pair of
// iterators, which is undefined behaviour. So does `{{"a", "b"}}` with a vector of strings.

#include <concepts>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace rehearse {

/// One string. `{"a", "b"}` does not compile.
class SingleString : public std::string {
 public:
  SingleString() = default;

  template <class Text>
    requires std::convertible_to<const Text&, std::string> || std::same_as<Text, std::string_view>
  SingleString(const Text& text) : std::string(text) {}
};

/// One string or a list of them: `"a"` or `{"a", "b"}`. An empty string alone is an empty list.
class StringList : public std::vector<std::string> {
 public:
  StringList() = default;
  StringList(std::initializer_list<SingleString> items) : vector(items.begin(), items.end()) {}

  template <std::convertible_to<std::string> Text>
  StringList(const Text& item) {
    if (std::string text = item; !text.empty()) push_back(std::move(text));
  }

  template <std::convertible_to<std::string> Text>
  StringList(const std::vector<Text>& items) : vector(items.begin(), items.end()) {}
};

}  // namespace rehearse
