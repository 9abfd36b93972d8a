#include "rehearse/bag/internal/mcap_writer.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

namespace rehearse::bag {
namespace {

/// rosbag2's.
constexpr uint64_t chunk_size = 768 << 10;
/// Other readers drop the whole of a chunk that was never ended.
constexpr Duration chunk_duration = std::chrono::seconds(1);
/// Leaves room in a record for the head of its chunk.
constexpr uint64_t largest_chunk = largest_record - 64;

std::string file_start(bool protect) {
  const char* library = protect ? "rehearse (protected)" : "rehearse";
  return std::string(mcap_magic)
      .append(as_text(FieldWriter().record(Op::Header, "ros2", library).bytes()));
}

}  // namespace

McapWriter::McapWriter(File file, std::string name, const RecorderOptions& options)
    : file_(std::move(file)),
      compression_(options.compression),
      has_checksums_(options.checksums),
      compressor_(Compressor::make(compression_)),
      summary_{std::move(name)} {
  out_.append(as_bytes(file_start(options.protect)));
  TextMap own = options.notes;
  own["format"] = "1";
  write_metadata("rehearse", own);
  drain();
}

bool McapWriter::wrote(const File& file, bool protect) {
  return file.starts_with(file_start(protect));
}

void McapWriter::write(const BagMessage& message) {
  const BagTopic& topic = *message.topic;
  const Duration time = message.time;
  const Bytes bytes = message.bytes;
  if (bytes.size() + topic.schema.size() > largest_record / 2) {
    throw Damage(fmt::format("a message of {} bytes is over the limit of 512 MiB", bytes.size()));
  }
  if (chunk_ && time - chunk_->start >= chunk_duration) end_chunk();
  if (!chunk_) {
    chunk_.emplace(OpenChunk{.offset = size(), .start = time, .end = time});
    out_.append(chunk_head(largest_chunk, largest_chunk).bytes());
    chunk_->records_offset = size();
    compressor_->begin(out_);
  }
  const uint16_t channel = channel_of(topic);
  chunk_->indexes[channel].put(time, chunk_->size);
  chunk_->start = std::min(chunk_->start, time);
  chunk_->end = std::max(chunk_->end, time);
  summary_.start = summary_.count == 0 ? time : std::min(summary_.start, time);
  summary_.end = std::max(summary_.end, time);
  ++summary_.count;
  ++topics_[channel - 1].count;

  message_head_.clear();
  message_head_.put(Op::Message, uint64_t{message_head_size + bytes.size()}, channel,
                    message.sequence, time, message.publish_time);
  add_to_chunk(message_head_.bytes());
  add_to_chunk(bytes);
  if (chunk_->size >= chunk_size) end_chunk();
}

uint16_t McapWriter::channel_of(const BagTopic& topic) {
  if (const auto found = channels_.find(&topic); found != channels_.end()) return found->second;
  if (topics_.size() == UINT16_MAX) throw Damage("MCAP holds at most 65,535 topics");
  const auto define = [this](Op op, const auto&... fields) {
    groups_[op].record(op, fields...);
    add_to_chunk(FieldWriter().record(op, fields...).bytes());
  };
  const auto [schema, is_new] =
      schemas_.emplace(std::pair(topic.type, topic.schema), schemas_.size() + 1);
  if (is_new) define(Op::Schema, schema->second, topic.type, topic.schema_encoding, topic.schema);
  topics_.push_back(
      {.name = topic.name, .type = topic.type, .encoding = topic.encoding, .offers = topic.offers});
  const uint16_t id = channels_[&topic] = topics_.size();
  define(Op::Channel, id, schema->second, topic.name, topic.encoding,
         TextMap{{"offered_qos_profiles", write_offers(topic.offers)}});
  return id;
}

void McapWriter::add_to_chunk(Bytes bytes) {
  chunk_->size += bytes.size();
  if (has_checksums_) chunk_->crc = extend_crc(chunk_->crc, bytes);
  compressor_->add(bytes, out_);
}

FieldWriter McapWriter::chunk_head(uint64_t stored_size, uint64_t size) const {
  const std::string_view compression = name_of(compression_);
  return FieldWriter().put(Op::Chunk, uint64_t{chunk_head_size + compression.size() + stored_size},
                           chunk_->start, chunk_->end, size, chunk_->crc, compression, stored_size);
}

void McapWriter::end_chunk() {
  compressor_->end(out_);
  drain();
  const uint64_t end = size();
  const uint64_t stored_size = end - chunk_->records_offset;
  file_.write(chunk_->offset, chunk_head(stored_size, chunk_->size).bytes());

  std::map<uint16_t, uint64_t> offsets;
  for (const auto& [channel, entries] : chunk_->indexes) {
    offsets[channel] = size();
    out_.append(FieldWriter().record(Op::MessageIndex, channel, entries).bytes());
  }
  groups_[Op::ChunkIndex].record(Op::ChunkIndex, chunk_->start, chunk_->end, chunk_->offset,
                                 end - chunk_->offset, offsets, size() - end, name_of(compression_),
                                 stored_size, chunk_->size);
  ++chunk_count_;
  chunk_.reset();
}

void McapWriter::write_metadata(std::string_view name, const TextMap& values) {
  const uint64_t offset = size();
  out_.append(FieldWriter().record(Op::Metadata, name, values).bytes());
  groups_[Op::MetadataIndex].record(Op::MetadataIndex, offset, size() - offset, name);
  ++metadata_count_;
}

void McapWriter::write_summary() {
  std::map<uint16_t, uint64_t> counts;
  for (const auto& [topic, id] : channels_) counts[id] = topics_[id - 1].count;
  groups_[Op::Statistics].record(
      Op::Statistics, summary_.count, static_cast<uint16_t>(schemas_.size()),
      static_cast<uint32_t>(topics_.size()), uint32_t{0}, metadata_count_, chunk_count_,
      summary_.start, summary_.end, counts);
  const uint64_t start = size();
  FieldWriter tail;
  for (const auto& [op, records] : groups_) {
    tail.record(Op::SummaryOffset, op, size(), uint64_t{records.size()});
    out_.append(records.bytes());
  }
  tail.put(Op::Footer, uint64_t{footer_size - record_head_size}, start, size());
  out_.append(tail.bytes());
  out_.append(FieldWriter().put(extend_crc(0, out_.bytes().subspan(start - written_))).bytes());
  out_.append(as_bytes(mcap_magic));
}

void McapWriter::flush() {
  if (chunk_) compressor_->flush(out_);
  drain();
}

void McapWriter::close() {
  if (chunk_) end_chunk();
  write_metadata("rosbag2", {{"serialized_metadata", write_bag_information({summary_}, topics_)}});
  // The section has no checksum, since its chunks change after they are begun. They have their own.
  out_.append(FieldWriter().record(Op::DataEnd, uint32_t{0}).bytes());
  write_summary();
  drain();
}

void McapWriter::drain() {
  file_.write(written_, out_.bytes());
  written_ += out_.size();
  out_.resize(0);
}

}  // namespace rehearse::bag
