#pragma once

#include <functional>
#include <string>
#include <vector>

#include "rehearse/message/value.hpp"

namespace rehearse::rmw {

/// A subscription's content filter, in DDS's subset of SQL: "data > %0 AND name LIKE 'left%'".
class ContentFilter {
 public:
  /// Throws UsageError if the expression is malformed, or does not fit `type`.
  ContentFilter(std::string expression, std::vector<std::string> parameters,
                const MessageType& type);

  [[nodiscard]] bool accepts(const AnyMessage& message) const { return test_(FieldValue(message)); }

  [[nodiscard]] const std::string& expression() const { return expression_; }
  [[nodiscard]] const std::vector<std::string>& parameters() const { return parameters_; }

 private:
  std::string expression_;
  std::vector<std::string> parameters_;
  std::function<bool(const FieldValue&)> test_;
};

}  // namespace rehearse::rmw
