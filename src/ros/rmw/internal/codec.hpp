#pragma once

#include <rmw/rmw.h>
#include <rosidl_typesupport_introspection_c/message_introspection.h>

#include "rehearse/message/any_message.hpp"

namespace rehearse::rmw {

/// Copies between a node's messages, which are C or C++ structs, and the bus's, which are C++ ones.
class Codec {
 public:
  using CMembers = rosidl_typesupport_introspection_c__MessageMembers;

  /// These throw Refusal if the type has no introspection.
  static Codec of(const rosidl_message_type_support_t* support);
  /// Of the request, and of the response.
  static std::pair<Codec, Codec> of(const rosidl_service_type_support_t* support);

  [[nodiscard]] const MessageType& type() const { return *type_; }
  [[nodiscard]] AnyMessage read(const void* message) const;
  void write(const AnyMessage& from, void* to) const;

 private:
  /// `members` are those of C introspection if `is_c`, and otherwise of C++.
  Codec(const void* members, bool is_c);

  const MessageType* type_;
  const CMembers* c_members_ = nullptr;
};

/// Makes `to` hold the CDR of `message`.
void write_serialized(const AnyMessage& message, rmw_serialized_message_t* to);

}  // namespace rehearse::rmw
