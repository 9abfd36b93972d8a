#pragma once

#include <cstddef>
#include <cstdint>
#include <stdexcept>

#include "rehearse/message/type.hpp"

namespace rehearse {

inline const void* advance(const void* address, size_t bytes) {
  return static_cast<const std::byte*>(address) + bytes;
}

inline void* advance(void* address, size_t bytes) {
  return static_cast<std::byte*>(address) + bytes;
}

/// Calls `visitor` with a zero of the C++ type that holds a primitive `element`.
template <class Visitor>
auto visit_primitive(Element element, const Visitor& visitor) {
  switch (element) {
    case Element::Bool: return visitor(bool{});
    case Element::Int8: return visitor(int8_t{});
    case Element::UInt8: return visitor(uint8_t{});
    case Element::Int16: return visitor(int16_t{});
    case Element::UInt16: return visitor(uint16_t{});
    case Element::Int32: return visitor(int32_t{});
    case Element::UInt32: return visitor(uint32_t{});
    case Element::Int64: return visitor(int64_t{});
    case Element::UInt64: return visitor(uint64_t{});
    case Element::Float32: return visitor(float{});
    case Element::Float64: return visitor(double{});
    default: throw std::logic_error("visit_primitive: the element is not a primitive");
  }
}

}  // namespace rehearse
