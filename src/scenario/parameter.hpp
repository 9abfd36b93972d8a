#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace rehearse {

/// The value of a ROS 2 parameter. As in ROS 2, `1` and `1.0` have different types.
class ParameterValue {
 public:
  /// In the order of `rcl_interfaces/msg/ParameterType`.
  using Variant = std::variant<std::monostate, bool, int64_t, double, std::string,
                               std::vector<uint8_t>, std::vector<bool>, std::vector<int64_t>,
                               std::vector<double>, std::vector<std::string>>;

  /// Not set.
  ParameterValue() = default;

  template <class T>
    requires std::is_arithmetic_v<T> || std::constructible_from<Variant, T>
  ParameterValue(T value) {
    if constexpr (std::integral<T> && !std::same_as<T, bool>) {
      value_ = static_cast<int64_t>(value);
    } else {
      value_ = std::move(value);
    }
  }
  ParameterValue(const std::vector<int>& values)
      : value_(std::vector<int64_t>(values.begin(), values.end())) {}

  [[nodiscard]] const Variant& variant() const { return value_; }

  /// Throws UsageError unless it holds a `T`, which is one of the types of Variant.
  template <class T>
  [[nodiscard]] const T& as() const {
    if (!std::holds_alternative<T>(value_)) refuse(Variant(std::in_place_type<T>).index());
    return std::get<T>(value_);
  }

  /// As YAML writes it.
  [[nodiscard]] std::string text() const;

  bool operator==(const ParameterValue&) const = default;

 private:
  [[noreturn]] void refuse(size_t wanted) const;

  Variant value_;
};

std::ostream& operator<<(std::ostream& out, const ParameterValue& value);

}  // namespace rehearse
