// Puts the messages of all segments in the order of their times. Equal times keep the order of the
// files. Only segments that overlap the present time are in memory.

#include <algorithm>
#include <tuple>
#include <utility>

#include <fmt/format.h>

#include "rehearse/bag/internal/compression.hpp"
#include "rehearse/bag/internal/contents.hpp"

namespace rehearse {
namespace detail {

class BagMerge {
 public:
  BagMerge(std::shared_ptr<const BagContents> bag, const BagSelection& selection)
      : bag_(std::move(bag)),
        from_(selection.from),
        to_(selection.to),
        counts_(bag_->topics.size()) {
    for (const BagTopic& topic : bag_->topics) {
      is_wanted_.push_back(!selection.topics ||
                           std::ranges::count(*selection.topics, topic.name) > 0);
    }
    for (size_t i = 0; i < bag_->parts.size(); ++i) {
      if (may_hold_wanted(bag_->parts[i])) heap_.push_back({bag_->parts[i].segment.start, i});
    }
    std::ranges::make_heap(heap_, is_later);
    total_ = heap_.size();
    message_.bag = bag_.get();
  }

  const BagMessage* next() {
    if (current_.block) ++current_.position;
    while (!is_current_next()) {
      put_back();
      if (heap_.empty()) return check_counts(), nullptr;
      std::ranges::pop_heap(heap_, is_later);
      current_ = std::move(heap_.back());
      heap_.pop_back();
      if (!current_.block) load();
    }
    const bag::Block::Entry& entry = current_.block->entries[current_.position];
    ++counts_[entry.topic];
    message_.topic = &bag_->topics[entry.topic];
    message_.time = entry.time;
    message_.publish_time = entry.publish_time;
    message_.sequence = entry.sequence;
    message_.bytes = current_.block->data.bytes().subspan(entry.offset, entry.size);
    // rosbag2 can compress each message. CDR begins with a zero, so it cannot be taken for that.
    if (bag::is_zstd(message_.bytes) && message_.topic->encoding == "cdr") decompress_message();
    return &message_;
  }

 private:
  /// A segment, and how far it has been read.
  struct Cursor {
    /// Of its next message, or no later than that.
    Duration time{};
    size_t part = 0;
    size_t position = 0;
    std::unique_ptr<bag::Block> block = {};
  };

  /// Past this, the blocks that are needed last are dropped, to be loaded again.
  static constexpr size_t block_budget = size_t{128} << 20;
  /// However large they are, or two that overlap would be loaded again for every message.
  static constexpr size_t least_blocks = 4;

  static bool is_later(const Cursor& a, const Cursor& b) {
    return std::tie(a.time, a.part) > std::tie(b.time, b.part);
  }

  static size_t bytes_in(const bag::Block& block) {
    return block.data.size() + block.scratch.size();
  }

  [[nodiscard]] bool may_hold_wanted(const BagContents::Part& part) const {
    const bag::Segment& segment = part.segment;
    return segment.end >= from_ && segment.start <= to_ &&
           (segment.topics.empty() || std::ranges::any_of(segment.topics, [&](uint32_t topic) {
              return is_wanted_[bag_->topics_of_file[part.file][topic]];
            }));
  }

  bool is_current_next() {
    if (!current_.block || current_.position >= current_.block->entries.size()) return false;
    current_.time = current_.block->entries[current_.position].time;
    return heap_.empty() || is_later(heap_.front(), current_);
  }

  void put_back() {
    if (!current_.block) return;
    if (current_.position < current_.block->entries.size()) {
      heap_.push_back(std::move(current_));
      std::ranges::push_heap(heap_, is_later);
    } else {
      unload(current_);
    }
  }

  void unload(Cursor& cursor) {
    loaded_bytes_ -= bytes_in(*cursor.block);
    --loaded_blocks_;
    spare_ = std::move(cursor.block);
  }

  void load() {
    bag_->on_progress(1 - (static_cast<double>(heap_.size() + 1) / static_cast<double>(total_)));
    while (loaded_bytes_ > block_budget && loaded_blocks_ > least_blocks) {
      Cursor& last = *std::ranges::max_element(heap_, {}, [](const Cursor& cursor) {
        return std::pair(cursor.block != nullptr, cursor.time);
      });
      unload(last);
    }
    std::unique_ptr<bag::Block> block = spare_ ? std::move(spare_) : std::make_unique<bag::Block>();
    const BagContents::Part& part = bag_->parts[current_.part];
    auto& entries = block->entries;
    entries.clear();
    bag::in_file(bag_->files[part.file].path, [&] { part.segment.load(*block); });
    for (bag::Block::Entry& entry : entries)
      entry.topic = bag_->topics_of_file[part.file][entry.topic];
    std::erase_if(entries, [&](const bag::Block::Entry& entry) {
      return !is_wanted_[entry.topic] || entry.time < from_ || entry.time > to_;
    });
    if (!std::ranges::is_sorted(entries, {}, &bag::Block::Entry::time)) {
      std::ranges::stable_sort(entries, {}, &bag::Block::Entry::time);
    }
    loaded_bytes_ += bytes_in(*block);
    ++loaded_blocks_;
    current_.block = std::move(block);
  }

  void decompress_message() {
    bag::in_file(bag_->files[bag_->parts[current_.part].file].path, [&] {
      if (!bag::decompress(Compression::Zstd, message_.bytes, plain_,
                           std::max(plain_.size(), message_.bytes.size()), bag::largest_record)) {
        throw bag::Damage("a compressed message is incomplete");
      }
    });
    message_.bytes = plain_.bytes();
  }

  /// Damage to what no checksum covers could otherwise hide messages.
  void check_counts() const {
    if (from_ > bag_->start || to_ < bag_->end) return;
    for (size_t i = 0; i < counts_.size(); ++i) {
      if (!is_wanted_[i] || counts_[i] == bag_->topics[i].count) continue;
      bag_->refuse(bag_->topics[i],
                   fmt::format("the bag is corrupt: it counts {} messages, but holds {}",
                               bag_->topics[i].count, counts_[i]));
    }
  }

  std::shared_ptr<const BagContents> bag_;
  Duration from_;
  Duration to_;
  std::vector<bool> is_wanted_;
  std::vector<uint64_t> counts_;
  /// All but the current one, the earliest first.
  std::vector<Cursor> heap_;
  Cursor current_;
  size_t total_ = 0;
  size_t loaded_bytes_ = 0;
  size_t loaded_blocks_ = 0;
  std::unique_ptr<bag::Block> spare_;
  bag::Buffer plain_;
  BagMessage message_;
};

BagReader read_messages(std::shared_ptr<const BagContents> bag, const BagSelection& selection) {
  return BagReader(std::make_shared<BagMerge>(std::move(bag), selection));
}

}  // namespace detail

const BagMessage* BagReader::next() { return merge_->next(); }

}  // namespace rehearse
