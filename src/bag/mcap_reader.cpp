// Walks the records of the data section, so a file needs no indexes. It steps over each chunk that
// the summary describes without touching the disk there, and opens chunks only if the summary does
// not say what is in them.

#include <algorithm>
#include <memory>
#include <optional>

#include <fmt/format.h>

#include "rehearse/bag/internal/mcap_chunk.hpp"
#include "rehearse/bag/internal/rosbag2_yaml.hpp"
#include "rehearse/bag/internal/stored_file.hpp"

namespace rehearse::bag {
namespace {

struct SchemaRecord {
  std::string name;
  std::string encoding;
  std::string text;
  bool operator==(const SchemaRecord&) const = default;
};

struct ChannelRecord {
  uint16_t schema;
  std::string topic;
  std::string encoding;
  TextMap metadata;
  bool operator==(const ChannelRecord&) const = default;
};

struct StatisticsRecord {
  uint64_t messages = 0;
  uint32_t channels = 0;
  uint32_t chunks = 0;
  std::map<uint16_t, uint64_t> counts = {};
};

constexpr uint32_t no_topic = UINT32_MAX;

[[noreturn]] void refuse_channel(uint16_t id) {
  throw Damage(fmt::format("a message is on channel {}, which the file does not define", id));
}

/// When a large message is the first of its topic, Lyrical's rosbag2 may write a chunk with no
/// messages before it, and give that the greatest start in place of 0.
Duration read_chunk_start(FieldReader& in) {
  if (FieldReader(in).get<uint64_t>() != UINT64_MAX) return in.time();
  in.take(sizeof(uint64_t));
  return {};
}

/// What the segments of a file share.
struct McapSource {
  File file;
  /// By channel id.
  std::vector<uint32_t> topics = {};

  [[nodiscard]] uint32_t topic_of(uint16_t channel) const {
    if (channel >= topics.size() || topics[channel] == no_topic) refuse_channel(channel);
    return topics[channel];
  }

  void load(const Chunk& chunk, Block& block) const {
    chunk.load(file, block.data, block.scratch);
    chunk.for_each_record(block.data.bytes(), [&](Op op, FieldReader in) {
      if (op != Op::Message) return;
      Block::Entry& entry = block.entries.emplace_back();
      entry.topic = topic_of(in.get<uint16_t>());
      entry.sequence = in.get<uint32_t>();
      entry.time = in.time();
      entry.publish_time = Duration(in.get<int64_t>());
      entry.offset = in.rest().data() - block.data.data();
      entry.size = in.rest().size();
      if (entry.time < chunk.start || entry.time > chunk.end) {
        throw Damage(
            fmt::format("the chunk at byte {} is corrupt: a message is outside its range of time",
                        chunk.offset));
      }
    });
  }
};

class McapScanner {
 public:
  McapScanner(File file, const OnProgress& on_progress)
      : source_(std::make_shared<McapSource>(McapSource{std::move(file)})),
        on_progress_(on_progress),
        size_(source_->file.size()),
        data_end_(size_) {}

  StoredFile scan() {
    read_footer();
    for (uint64_t offset = mcap_magic.size(); offset < data_end_;) offset = read_record(offset);
    if (!is_summary_enough()) open_chunks();
    add_topics();
    add_segments();
    return std::move(stored_);
  }

 private:
  /// Valid until the next call.
  Bytes peek(uint64_t offset, uint64_t size) {
    if (offset < window_start_ || offset + size > window_start_ + window_.size()) {
      on_progress_(static_cast<double>(offset) / static_cast<double>(size_));
      window_start_ = offset;
      source_->file.read(offset, std::min(std::max<uint64_t>(size, 4096), size_ - offset), window_);
    }
    return window_.bytes().subspan(offset - window_start_).first(std::min(size, size_ - offset));
  }

  void read_footer() {
    const uint64_t tail = footer_size + mcap_magic.size();
    stored_.about.is_truncated = true;
    if (size_ < mcap_magic.size() + tail) return;
    FieldReader footer(peek(size_ - tail, tail));
    if (!as_text(footer.rest()).ends_with(mcap_magic)) return;
    if (footer.get<Op>() != Op::Footer ||
        footer.get<uint64_t>() != footer_size - record_head_size) {
      throw Damage("its footer is corrupt");
    }
    stored_.about.is_truncated = false;
    const auto summary_start = footer.get<uint64_t>();
    footer.get<uint64_t>();
    const auto crc = footer.get<uint32_t>();
    data_end_ = summary_start != 0 ? summary_start : size_ - tail;
    if (data_end_ > size_ - tail || size_ - data_end_ > largest_record) {
      throw Damage(fmt::format("its summary has an impossible offset of {}", summary_start));
    }
    const Bytes summed = peek(data_end_, size_ - data_end_ - mcap_magic.size() - sizeof crc);
    if (crc != 0 && extend_crc(0, summed) != crc) {
      throw Damage("its summary is corrupt: the CRC checksum does not match");
    }
    Chunk().for_each_record(summed.first(size_ - tail - data_end_), [&](Op op, FieldReader in) {
      if (op == Op::Statistics) read_statistics(in);
      if (op == Op::ChunkIndex) read_chunk_index(in);
      define(op, in);
    });
  }

  void read_statistics(FieldReader in) {
    statistics_.emplace(StatisticsRecord{.messages = in.get<uint64_t>()});
    in.get<uint16_t>();  // Schemas.
    statistics_->channels = in.get<uint32_t>();
    in.take(2 * sizeof(uint32_t));  // Attachments and metadata.
    statistics_->chunks = in.get<uint32_t>();
    in.take(2 * sizeof(Duration));
    for (FieldReader counts(in.sized()); !counts.rest().empty();) {
      const auto channel = counts.get<uint16_t>();
      statistics_->counts[channel] = counts.get<uint64_t>();
    }
  }

  void read_chunk_index(FieldReader in) {
    Chunk chunk{.start = in.time(), .end = in.time()};
    const auto offset = in.get<uint64_t>();
    const auto length = in.get<uint64_t>();
    for (FieldReader indexes(in.sized()); !indexes.rest().empty(); indexes.get<uint64_t>()) {
      chunk.channels.push_back(indexes.get<uint16_t>());
    }
    const auto index_length = in.get<uint64_t>();
    const Bytes compression = in.sized();
    chunk.compression = compression_named(as_text(compression));
    chunk.stored_size = in.get<uint64_t>();
    chunk.size = in.get<uint64_t>();
    const uint64_t head = record_head_size + chunk_head_size + compression.size();
    if (std::max({length, index_length, chunk.size, chunk.stored_size}) > largest_record ||
        head + chunk.stored_size > length || offset > size_ ||
        offset + length + index_length > data_end_) {
      throw Damage(
          fmt::format("the chunk at byte {} has an impossible length in the index", offset));
    }
    chunk.head_offset = offset;
    chunk.offset = offset + head;
    indexed_[offset] = {std::move(chunk), offset + length + index_length};
  }

  /// Takes in a schema or a channel, and passes over any other record.
  void define(Op op, FieldReader in) {
    if (op != Op::Schema && op != Op::Channel) return;
    const auto id = in.get<uint16_t>();
    const auto add = [id](auto& records, const auto& record, const char* noun) {
      if (records.emplace(id, record).first->second == record) return;
      throw Damage(fmt::format("it is corrupt: {} {} has two definitions", noun, id));
    };
    if (op == Op::Channel) {
      add(channels_, ChannelRecord{in.get<uint16_t>(), in.text(), in.text(), in.text_map()},
          "channel");
    } else if (id != 0) {
      add(schemas_, SchemaRecord{in.text(), in.text(), in.text()}, "schema");
    }
  }

  /// Returns the offset of the next one.
  uint64_t read_record(uint64_t offset) {
    // The first is read anyway, to see whether chunks have checksums.
    if (auto entry = indexed_.extract(offset); entry && chunk_records_ > 0) {
      chunks_.push_back(std::move(entry.mapped().first));
      ++chunk_records_;
      return entry.mapped().second;
    }
    const bool may_be_cut = stored_.about.is_truncated;
    if (may_be_cut && data_end_ - offset < record_head_size) return data_end_;
    FieldReader head(peek(offset, record_head_size));
    const auto op = head.get<Op>();
    const auto length = head.get<uint64_t>();
    const uint64_t content = offset + record_head_size;
    // After a power cut, the end of a file can read as zeros.
    if (may_be_cut && op == Op::Invalid && length == 0) return data_end_;
    const bool is_cut = content > data_end_ || length > data_end_ - content;
    if ((is_cut && !may_be_cut) || (length > largest_record && (is_cut || op != Op::Attachment))) {
      throw Damage(fmt::format(
          "the record at byte {} has an impossible length of {}. The file has {} bytes, and the "
          "limit for a record is 1 GiB.",
          offset, length, size_));
    }
    if (op == Op::Invalid || (op == Op::Header) != (offset == mcap_magic.size())) {
      throw Damage(fmt::format("the record at byte {} is corrupt: it has opcode {}", offset,
                               static_cast<int>(op)));
    }
    if (op == Op::Chunk) read_chunk_head(content, length, is_cut);
    if (is_cut) return data_end_;
    read_content(op, content, length);
    return op == Op::DataEnd ? data_end_ : content + length;
  }

  void read_content(Op op, uint64_t offset, uint64_t length) {
    const auto fields = [&](uint64_t most) {
      return FieldReader(peek(offset, std::min(length, most)));
    };
    if (op == Op::Schema || op == Op::Channel) {
      define(op, fields(length));
    } else if (op == Op::Message) {
      add_loose_message(offset - record_head_size, record_head_size + length,
                        fields(message_head_size));
    } else if (op == Op::MessageIndex && !chunks_.empty()) {
      chunks_.back().channels.push_back(fields(sizeof(uint16_t)).get<uint16_t>());
    } else if (op == Op::Metadata) {
      FieldReader in = fields(length);
      std::string name = in.text();
      stored_.about.metadata[std::move(name)] = in.text_map();
    } else if (op == Op::Attachment) {
      FieldReader in = fields(64 << 10);
      in.take(2 * sizeof(Duration));
      stored_.about.attachments.push_back({in.text(), in.text(), in.get<uint64_t>()});
    } else if (op == Op::DataEnd) {
      check_data_section(offset - record_head_size, fields(length).get<uint32_t>());
    }
  }

  void read_chunk_head(uint64_t offset, uint64_t length, bool is_cut) {
    const Bytes head = peek(offset, std::min<uint64_t>(length, 256));
    // Too little of it is there to hold a message.
    if (is_cut && head.size() < chunk_head_size + record_head_size + message_head_size) return;
    FieldReader in(head);
    Chunk& chunk = chunks_.emplace_back(
        Chunk{.is_cut = is_cut, .start = read_chunk_start(in), .end = in.time()});
    chunk.size = in.get<uint64_t>();
    chunk.head_offset = offset - record_head_size;
    has_unchecked_data_ = in.get<uint32_t>() == 0 || has_unchecked_data_;
    chunk.compression = compression_named(as_text(in.sized()));
    chunk.stored_size = in.get<uint64_t>();
    chunk.offset = offset + (head.size() - in.rest().size());
    if (chunk.size > largest_record || chunk.stored_size > offset + length - chunk.offset) {
      throw Damage(
          fmt::format("the chunk at byte {} has an impossible length: {} bytes, stored in {}. The "
                      "limit is 1 GiB.",
                      offset - record_head_size, chunk.size, chunk.stored_size));
    }
    chunk.stored_size = std::min(chunk.stored_size, size_ - chunk.offset);
    ++chunk_records_;
  }

  void add_loose_message(uint64_t offset, uint64_t size, FieldReader in) {
    if (offset != loose_end_ || chunks_.back().size + size > segment_size) {
      chunks_.push_back({.offset = offset});
    }
    loose_end_ = offset + size;
    has_unchecked_data_ = true;
    Chunk& run = chunks_.back();
    run.stored_size = run.size += size;
    note_message(in, run);
  }

  /// Returns its channel.
  static uint16_t note_message(FieldReader in, Chunk& chunk) {
    const auto channel = in.get<uint16_t>();
    in.get<uint32_t>();
    const Duration time = in.time();
    chunk.start = std::min(chunk.start, time);
    chunk.end = std::max(chunk.end, time);
    return channel;
  }

  /// It takes a pass over the file, which a large one is spared if its chunks have checksums.
  void check_data_section(uint64_t size, uint32_t crc) const {
    if (crc == 0 || (!has_unchecked_data_ && size > (64 << 20))) return;
    uint32_t actual = 0;
    source_->file.for_each_piece(
        size, [&](Bytes piece) { actual = extend_crc(actual, piece); }, on_progress_);
    if (actual != crc) throw Damage("its data is corrupt: the CRC checksum does not match");
  }

  [[nodiscard]] bool is_summary_enough() const {
    if (!statistics_ || statistics_->chunks != chunk_records_) return false;
    uint64_t messages = 0;
    for (const auto& [id, channel] : channels_) {
      if (channel.schema != 0 && !schemas_.contains(channel.schema)) return false;
      if (statistics_->counts.contains(id)) messages += statistics_->counts.at(id);
    }
    return statistics_->channels == channels_.size() && statistics_->messages == messages;
  }

  void open_chunks() {
    StatisticsRecord found;
    Block block;
    for (Chunk& chunk : chunks_) {
      on_progress_(static_cast<double>(chunk.offset) / static_cast<double>(size_));
      chunk.load(source_->file, block.data, block.scratch);
      chunk.start = Duration::max();
      chunk.end = Duration::min();
      chunk.channels.clear();
      chunk.for_each_record(block.data.bytes(), [&](Op op, FieldReader in) {
        if (op != Op::Message) return define(op, in);
        const uint16_t channel = note_message(in, chunk);
        if (!channels_.contains(channel)) refuse_channel(channel);
        if (std::ranges::count(chunk.channels, channel) == 0) chunk.channels.push_back(channel);
        ++found.counts[channel];
        ++found.messages;
      });
    }
    if (statistics_ && statistics_->messages != found.messages) {
      throw Damage(fmt::format("it is corrupt: its summary counts {} messages, but it holds {}",
                               statistics_->messages, found.messages));
    }
    statistics_ = std::move(found);
  }

  void add_topics() {
    for (auto& [id, channel] : channels_) {
      if (channel.schema != 0 && !schemas_.contains(channel.schema)) {
        throw Damage(fmt::format("channel {} has schema {}, which the file does not define", id,
                                 channel.schema));
      }
      const SchemaRecord& schema = schemas_[channel.schema];
      // Each topic gets its own copy.
      schema_bytes_ += schema.text.size();
      if (schema_bytes_ > largest_record / 4) throw Damage("its schemas are over 256 MiB in all");
      source_->topics.resize(id + 1, no_topic);
      source_->topics[id] = stored_.topics.size();
      stored_.topics.push_back({channel.topic, schema.name, channel.encoding, schema.encoding,
                                schema.text, parse_offers(channel.metadata["offered_qos_profiles"]),
                                statistics_->counts[id]});
    }
  }

  void add_segments() {
    for (Chunk& chunk : chunks_) {
      // A chunk with no messages claims the time 0, which is also a time that messages can have.
      if (chunk.end == Duration{} && chunk.channels.empty()) {
        Block block;
        source_->load(chunk, block);
        if (block.entries.empty()) continue;
      }
      if (chunk.end == Duration::min()) continue;
      Segment& segment = stored_.segments.emplace_back(Segment{chunk.start, chunk.end});
      for (const uint16_t channel : std::exchange(chunk.channels, {})) {
        segment.topics.push_back(source_->topic_of(channel));
      }
      segment.load = [source = source_, chunk](Block& block) { source->load(chunk, block); };
    }
  }

  std::shared_ptr<McapSource> source_;
  const OnProgress& on_progress_;
  uint64_t size_;
  uint64_t data_end_;
  Buffer window_;
  uint64_t window_start_ = 0;

  StoredFile stored_{{.path = "", .storage = "mcap"}};
  std::map<uint16_t, SchemaRecord> schemas_;
  std::map<uint16_t, ChannelRecord> channels_;
  std::optional<StatisticsRecord> statistics_;
  std::vector<Chunk> chunks_;
  /// By their offsets, each with the offset of the record after its message indexes.
  std::map<uint64_t, std::pair<Chunk, uint64_t>> indexed_;
  uint32_t chunk_records_ = 0;
  bool has_unchecked_data_ = false;
  /// Where the last message outside a chunk ended.
  uint64_t loose_end_ = 0;
  size_t schema_bytes_ = 0;
};

}  // namespace

StoredFile read_mcap(File file, const OnProgress& on_progress) {
  return McapScanner(std::move(file), on_progress).scan();
}

}  // namespace rehearse::bag
