#include "rehearse/bag/internal/mcap_chunk.hpp"

#include <fmt/format.h>

namespace rehearse::bag {

void Chunk::load(const File& file, Buffer& records, Buffer& scratch) const try {
  uint32_t crc = 0;
  if (head_offset != 0) {
    file.read(head_offset + record_head_size + (3 * sizeof(uint64_t)), sizeof crc, scratch);
    crc = FieldReader(scratch.bytes()).get<uint32_t>();
  }
  if (compression == Compression::None) {
    file.read(offset, stored_size, records);
  } else {
    file.read(offset, stored_size, scratch);
    decompress(compression, scratch.bytes(), records, size, is_cut ? largest_record : size);
  }
  if (is_cut) return;
  if (records.size() != size) {
    throw Damage(fmt::format("it claims a length of {}, but holds {} bytes", size, records.size()));
  }
  if (crc != 0 && extend_crc(0, records.bytes()) != crc) {
    throw Damage("its CRC checksum does not match");
  }
} catch (const Damage& damage) {
  throw Damage(fmt::format("the chunk at byte {} is corrupt: {}", offset, damage.what()));
}

}  // namespace rehearse::bag
