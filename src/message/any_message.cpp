#include "rehearse/message/any_message.hpp"

#include <fmt/format.h>

#include "rehearse/kernel/error.hpp"
#include "rehearse/message/convert.hpp"
#include "rehearse/message/internal/element.hpp"

namespace rehearse {

AnyMessage AnyMessage::nested(std::string_view name) const {
  const Field* field = type_->find(name);
  if (field == nullptr || field->message == nullptr || field->arity != Arity::Single) {
    throw std::logic_error(fmt::format("{} has no nested message \"{}\"", type_->name(), name));
  }
  return {*field->message, {data_, advance(data(), field->offset)}};
}

AnyMessage AnyMessage::converted(const MessageType& wanted) const {
  if (type_ == nullptr || type_->name() != wanted.name()) refuse(wanted);
  return convert(*this, wanted);
}

void AnyMessage::refuse(const MessageType& wanted) const {
  if (type_ == nullptr) throw UsageError("there is no payload to read as " + wanted.name());
  if (type_->name() == wanted.name()) {
    throw UsageError(
        fmt::format("the payload has a bag's definition of {}. Use copy_as.", wanted.name()));
  }
  throw UsageError(fmt::format("the payload is a {}, not a {}", type_->name(), wanted.name()));
}

}  // namespace rehearse
