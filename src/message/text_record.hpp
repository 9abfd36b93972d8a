#pragma once

// Message types of Rehearse's own, whose fields are all strings.

#include <string>
#include <vector>

#include "rehearse/message/any_message.hpp"

namespace rehearse {

inline const MessageType& text_record_type(const char* name,
                                           std::initializer_list<const char*> field_names) {
  std::vector<Field> fields;
  fields.reserve(field_names.size());
  for (const char* field : field_names)
    fields.push_back({.name = field, .element = Element::String});
  return MessageType::define(name, fields);
}

/// Takes one text for each field.
inline AnyMessage text_record(const MessageType& type, const std::vector<std::string>& texts) {
  const std::shared_ptr<void> data = type.create();
  for (size_t i = 0; i < texts.size(); ++i) {
    *reinterpret_cast<std::string*>(static_cast<std::byte*>(data.get()) + type.fields()[i].offset) =
        texts[i];
  }
  return {type, data};
}

inline const std::string& text_at(const AnyMessage& record, size_t index) {
  return *reinterpret_cast<const std::string*>(static_cast<const std::byte*>(record.data()) +
                                               record.type().fields()[index].offset);
}

}  // namespace rehearse
