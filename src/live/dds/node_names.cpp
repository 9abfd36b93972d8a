#include "rehearse/live/dds/internal/node_names.hpp"

#include <algorithm>
#include <array>

#include <fastcdr/Cdr.h>
#include <fastcdr/exceptions/Exception.h>

namespace rehearse::dds {
namespace {

using eprosima::fastcdr::Cdr;

constexpr size_t header_size = 4;
constexpr size_t guid_size = 16;
constexpr size_t humble_gid_size = 24;

rtps::GUID_t read_gid(Cdr& cdr, size_t gid_size) {
  std::array<uint8_t, humble_gid_size> gid{};
  cdr.deserializeArray(gid.data(), gid_size);
  rtps::GUID_t guid;
  std::copy_n(gid.begin(), rtps::GuidPrefix_t::size, guid.guidPrefix.value);
  std::copy_n(gid.begin() + rtps::GuidPrefix_t::size, rtps::EntityId_t::size, guid.entityId.value);
  return guid;
}

uint32_t read_count(Cdr& cdr) {
  uint32_t count = 0;
  cdr >> count;
  return count;
}

}  // namespace

std::map<rtps::GUID_t, std::string> parse_node_names(Bytes bytes) {
  if (bytes.size() < header_size + humble_gid_size) return {};
  // Humble pads a GUID with zeros where later distributions have the count of nodes.
  const auto after_guid = bytes.begin() + header_size + guid_size;
  const bool is_padded =
      std::all_of(after_guid, after_guid + 4, [](auto byte) { return byte == 0; });
  const size_t gid_size = is_padded ? humble_gid_size : guid_size;

  eprosima::fastcdr::FastBuffer buffer(reinterpret_cast<char*>(bytes.data()), bytes.size());
  Cdr cdr(buffer, Cdr::DEFAULT_ENDIAN, Cdr::DDS_CDR);
  std::map<rtps::GUID_t, std::string> names;
  try {
    cdr.read_encapsulation();
    read_gid(cdr, gid_size);
    for (uint32_t nodes = read_count(cdr); nodes > 0; --nodes) {
      std::string full_name;
      std::string name;
      cdr >> full_name >> name;
      full_name += (full_name == "/" ? "" : "/") + name;
      if (full_name.size() > 512) return {};
      for (int readers_then_writers = 0; readers_then_writers < 2; ++readers_then_writers) {
        for (uint32_t left = read_count(cdr); left > 0; --left) {
          names[read_gid(cdr, gid_size)] = full_name;
        }
      }
    }
  } catch (const eprosima::fastcdr::exception::Exception&) {
    return {};
  }
  return names;
}

}  // namespace rehearse::dds
