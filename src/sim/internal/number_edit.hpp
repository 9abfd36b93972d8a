#pragma once

#include <vector>

#include "rehearse/kernel/policy.hpp"
#include "rehearse/message/path.hpp"
#include "rehearse/sim/link_fault.hpp"

namespace rehearse {

/// Bias, noise, freeze or NaN.
class NumberEdit {
 public:
  /// `fault` must outlive it.
  explicit NumberEdit(const LinkFault& fault) : fault_(fault), path_(fault.path) {}

  /// Throws UsageError unless the type has numbers there that can take the edit.
  void check(const MessageType& type) const;

  /// A changed copy, or no message if a list on the path is too short.
  AnyMessage apply(const AnyMessage& message, Dice& dice);

 private:
  Number change(Number old, size_t index, Dice& dice);

  const LinkFault& fault_;
  FieldPath path_;
  std::vector<Number> frozen_;
};

}  // namespace rehearse
