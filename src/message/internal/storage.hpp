#pragma once

#include <cstddef>

#include "rehearse/message/type.hpp"

namespace rehearse {

/// Begins and ends the life of a message in memory. One of a type that is not compiled is laid out
/// as rosidl would, except that its sequences are those below.
class Storage {
 public:
  struct Sequence {
    void* data = nullptr;
    size_t size = 0;
  };

  static void construct(const MessageType& type, void* message);
  static void destroy(const MessageType& type, void* message);

  /// For a sequence of a type that is not compiled.
  static void resize(const Field& field, void* sequence, size_t size);

 private:
  static void construct_elements(const Field& field, void* elements, size_t count);
  static void destroy_elements(const Field& field, void* elements, size_t count);
};

}  // namespace rehearse
