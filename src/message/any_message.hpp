#pragma once

#include <memory>
#include <string_view>
#include <utility>

#include "rehearse/message/type.hpp"

namespace rehearse {

/// A shared, immutable message of any type. Copying it copies a pointer.
class AnyMessage {
 public:
  /// No message.
  AnyMessage() = default;

  AnyMessage(const MessageType& type, std::shared_ptr<const void> data)
      : type_(&type), data_(std::move(data)) {}

  template <RosMessage T>
  explicit AnyMessage(T message)
      : type_(&type_of<T>()), data_(std::make_shared<T>(std::move(message))) {}

  explicit operator bool() const { return data_ != nullptr; }
  [[nodiscard]] const MessageType& type() const { return *type_; }
  [[nodiscard]] const void* data() const { return data_.get(); }

  /// Throws UsageError if the message is not a `T`.
  template <RosMessage T>
  [[nodiscard]] const T& as() const {
    if (type_ != &type_of<T>()) refuse(type_of<T>());
    return *static_cast<const T*>(data());
  }

  /// The same, with a share in its ownership. Null if there is no message.
  template <RosMessage T>
  [[nodiscard]] std::shared_ptr<const T> shared() const {
    return data_ ? std::shared_ptr<const T>(data_, &as<T>()) : nullptr;
  }

  /// The same, but it also takes a message that has a bag's definition of `T`.
  template <RosMessage T>
  [[nodiscard]] T copy_as() const {
    return type_ == &type_of<T>() ? as<T>() : converted(type_of<T>()).template as<T>();
  }

  /// The nested message in field `name`, which keeps the whole message alive.
  [[nodiscard]] AnyMessage nested(std::string_view name) const;

 private:
  [[nodiscard]] AnyMessage converted(const MessageType& wanted) const;
  [[noreturn]] void refuse(const MessageType& wanted) const;

  const MessageType* type_ = nullptr;
  std::shared_ptr<const void> data_;
};

}  // namespace rehearse
