#pragma once

// What each kind of file is read into, so that merging and decoding are written once.

#include <functional>
#include <string>
#include <vector>

#include "rehearse/bag/internal/file.hpp"

namespace rehearse::bag {

/// Some of a file's messages, in memory, in the order in which they were written.
struct Block {
  struct Entry {
    Duration time;
    Duration publish_time;
    uint32_t sequence;
    /// An index in the file's topics.
    uint32_t topic;
    /// Where its bytes are in `data`.
    uint32_t offset;
    uint32_t size;
  };

  Buffer data;
  /// For compressed bytes.
  Buffer scratch;
  std::vector<Entry> entries;
};

/// A part of a file that is loaded as one Block.
struct Segment {
  Duration start = Duration::max();
  Duration end = Duration::min();
  /// The topics that have a message in it. Empty if that is not known.
  std::vector<uint32_t> topics = {};
  /// Adds to a block with no entries. Throws Damage.
  std::function<void(Block&)> load = {};
};

/// A run of messages that are stored one by one ends at about this many bytes.
inline constexpr size_t segment_size = size_t{1} << 20;

struct StoredFile {
  BagFile about;
  std::vector<BagTopic> topics = {};
  /// In the order of the file. Each has a message.
  std::vector<Segment> segments = {};
};

using OnProgress = std::function<void(double)>;

// These throw Damage.

StoredFile read_mcap(File file, const OnProgress& on_progress);

/// `path` is where the file is, or empty if it is a temporary one.
StoredFile read_sqlite(const File& file, const std::string& path, const OnProgress& on_progress);

/// Opens the file at `path`, or the files of the folder there, in their order. Throws BagError.
std::vector<StoredFile> open_files(const std::string& path, const OnProgress& on_progress);

}  // namespace rehearse::bag
