#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "rehearse/bag/compare.hpp"

namespace rehearse::bag {

/// How the fields of one topic are compared.
class FieldRules {
 public:
  /// Applies `name`, as Tolerances has it, if it fits this topic. With no `tolerance` the field is
  /// ignored. Otherwise it returns the paths that were possible where the name went wrong.
  std::optional<std::vector<std::string>> add(const std::string& topic, const MessageType& type,
                                              const std::string& name,
                                              std::optional<double> tolerance);

  /// Whether the type has fields, and all are ignored.
  [[nodiscard]] bool ignores_all(const MessageType& type) const;

  struct Difference {
    std::string path;
    std::string expected;
    std::string actual;
  };

  /// The first few fields that differ. Both messages need the same definition.
  [[nodiscard]] std::vector<Difference> compare(const AnyMessage& expected,
                                                const AnyMessage& actual,
                                                double float_tolerance) const;

 private:
  class Walk;

  bool is_ignored_ = false;
  std::optional<double> tolerance_;
  std::map<std::string, FieldRules> inner_;
};

}  // namespace rehearse::bag
