#pragma once

// The pieces of https://mcap.dev/spec that reading and writing share.

#include <zlib.h>

#include <bit>
#include <concepts>
#include <cstring>
#include <map>
#include <string>
#include <string_view>

#include "rehearse/bag/internal/file.hpp"

namespace rehearse::bag {

static_assert(std::endian::native == std::endian::little, "MCAP's integers are copied as they are");

inline constexpr std::string_view mcap_magic = "\x89MCAP0\r\n";

enum class Op : uint8_t {
  Invalid,
  Header,
  Footer,
  Schema,
  Channel,
  Message,
  Chunk,
  MessageIndex,
  ChunkIndex,
  Attachment,
  AttachmentIndex,
  Statistics,
  Metadata,
  MetadataIndex,
  SummaryOffset,
  DataEnd,
};

/// An opcode and a length.
inline constexpr size_t record_head_size = 9;
inline constexpr size_t message_head_size = 22;
/// Without the name of its compression.
inline constexpr size_t chunk_head_size = 40;
inline constexpr size_t footer_size = record_head_size + 20;

using TextMap = std::map<std::string, std::string>;

inline uint32_t extend_crc(uint32_t crc, Bytes bytes) {
  return bytes.empty() ? crc : crc32_z(crc, bytes.data(), bytes.size());
}

/// Takes fields from the front of some bytes. Throws Damage past their end.
class FieldReader {
 public:
  explicit FieldReader(Bytes bytes) : rest_(bytes) {}

  [[nodiscard]] Bytes rest() const { return rest_; }

  Bytes take(uint64_t size) {
    if (size > rest_.size()) refuse(size);
    const Bytes taken = rest_.first(size);
    rest_ = rest_.subspan(size);
    return taken;
  }

  template <class T>
  T get() {
    T value;
    std::memcpy(&value, take(sizeof value).data(), sizeof value);
    return value;
  }

  Duration time() {
    const auto time = get<int64_t>();
    if (time < 0) throw Damage("a record has an impossible time, after the year 2262");
    return Duration(time);
  }

  Bytes sized() { return take(get<uint32_t>()); }
  std::string text() { return std::string(as_text(sized())); }

  TextMap text_map() {
    TextMap map;
    for (FieldReader pairs(sized()); !pairs.rest().empty();) {
      std::string key = pairs.text();
      map[std::move(key)] = pairs.text();
    }
    return map;
  }

 private:
  [[noreturn]] void refuse(uint64_t size) const {
    throw Damage("a record has an impossible length: it needs " + std::to_string(size) +
                 " bytes where " + std::to_string(rest_.size()) + " remain");
  }

  Bytes rest_;
};

/// Puts fields one after another.
class FieldWriter {
 public:
  template <class... Fields>
  FieldWriter& put(const Fields&... fields) {
    (add(fields), ...);
    return *this;
  }

  /// A whole record.
  template <class... Fields>
  FieldWriter& record(Op op, const Fields&... fields) {
    FieldWriter content;
    put(op, uint64_t{content.put(fields...).size()});
    bytes_ += content.bytes_;
    return *this;
  }

  [[nodiscard]] Bytes bytes() const { return as_bytes(bytes_); }
  [[nodiscard]] size_t size() const { return bytes_.size(); }
  void clear() { bytes_.clear(); }

 private:
  template <class T>
    requires std::integral<T> || std::same_as<T, Op> || std::same_as<T, Duration>
  void add(T value) {
    bytes_.append(reinterpret_cast<const char*>(&value), sizeof value);
  }
  void add(std::string_view text) { put(static_cast<uint32_t>(text.size())).bytes_ += text; }
  /// As an array or a map, after its length.
  void add(const FieldWriter& items) { add(std::string_view(items.bytes_)); }
  template <class Key, class Value>
  void add(const std::map<Key, Value>& map) {
    FieldWriter pairs;
    for (const auto& [key, value] : map) pairs.put(key, value);
    add(pairs);
  }

  std::string bytes_;
};

}  // namespace rehearse::bag
