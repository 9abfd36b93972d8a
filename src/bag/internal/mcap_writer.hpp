#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "rehearse/bag/internal/compression.hpp"
#include "rehearse/bag/internal/mcap_format.hpp"
#include "rehearse/bag/internal/rosbag2_yaml.hpp"

namespace rehearse::bag {

/// Writes one chunked, indexed MCAP file. Members throw Damage.
///
/// A chunk goes to the file as it grows, under a head that claims the greatest length and is put
/// right at its end. To a reader, the file of a writer that died is thus cut short inside a chunk.
class McapWriter {
 public:
  McapWriter(File file, std::string name, const RecorderOptions& options);

  /// Whether a file begins as those do that are written with that `protect`.
  static bool wrote(const File& file, bool protect);

  /// A topic is known by its address.
  void write(const BagMessage& message);
  /// Hands all that was written to the operating system.
  void flush();
  void close();

  [[nodiscard]] const File& file() const { return file_; }
  [[nodiscard]] uint64_t size() const { return written_ + out_.size(); }
  [[nodiscard]] const FileSummary& summary() const { return summary_; }

 private:
  struct OpenChunk {
    uint64_t offset;
    uint64_t records_offset = 0;
    Duration start;
    Duration end;
    uint64_t size = 0;
    uint32_t crc = 0;
    std::map<uint16_t, FieldWriter> indexes = {};
  };

  uint16_t channel_of(const BagTopic& topic);
  void add_to_chunk(Bytes bytes);
  [[nodiscard]] FieldWriter chunk_head(uint64_t stored_size, uint64_t size) const;
  void end_chunk();
  void write_metadata(std::string_view name, const TextMap& values);
  void write_summary();
  void drain();

  File file_;
  Compression compression_;
  bool has_checksums_;
  std::unique_ptr<Compressor> compressor_;
  uint64_t written_ = 0;
  Buffer out_;
  FieldWriter message_head_;
  std::optional<OpenChunk> chunk_;

  FileSummary summary_;
  std::map<const BagTopic*, uint16_t> channels_;
  /// With their counts in this file, and without their schemas.
  std::vector<BagTopic> topics_;
  std::map<std::pair<std::string, std::string>, uint16_t> schemas_;
  /// The records of the summary section.
  std::map<Op, FieldWriter> groups_;
  uint32_t chunk_count_ = 0;
  uint32_t metadata_count_ = 0;
};

}  // namespace rehearse::bag
