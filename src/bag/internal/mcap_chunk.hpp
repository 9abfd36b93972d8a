#pragma once

#include <vector>

#include "rehearse/bag/internal/compression.hpp"
#include "rehearse/bag/internal/mcap_format.hpp"

namespace rehearse::bag {

/// Where the records of a chunk are. A run of messages outside any chunk is described as one too.
struct Chunk {
  uint64_t offset = 0;
  uint64_t stored_size = 0;
  uint64_t size = 0;
  /// Of its record. 0 for a run of messages.
  uint64_t head_offset = 0;
  Compression compression = Compression::None;
  /// Whether the file ends inside it.
  bool is_cut = false;
  Duration start = Duration::max();
  Duration end = Duration::min();
  /// Empty if they are not known.
  std::vector<uint16_t> channels = {};

  /// Decompresses and checks the records. Throws Damage.
  void load(const File& file, Buffer& records, Buffer& scratch) const;

  /// Calls `visit(op, content)` for each whole record.
  template <class Visit>
  void for_each_record(Bytes records, const Visit& visit) const {
    for (FieldReader in(records); !in.rest().empty();) {
      if (is_cut && in.rest().size() < record_head_size) return;
      const auto op = in.get<Op>();
      const auto length = in.get<uint64_t>();
      if (is_cut && (length > in.rest().size() || op == Op::Invalid)) return;
      visit(op, FieldReader(in.take(length)));
    }
  }
};

}  // namespace rehearse::bag
