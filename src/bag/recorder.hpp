#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "rehearse/bag/bag.hpp"
#include "rehearse/kernel/string_options.hpp"

namespace rehearse {

enum class Compression : uint8_t { None, Zstd, Lz4 };

struct RecorderOptions {
  /// Patterns, such as "/camera/*". By default every topic is recorded.
  StringList topics = {};
  StringList exclude = {};
  Compression compression = Compression::Zstd;
  /// Whether each chunk has a CRC, which every reader then takes the time to check.
  bool checksums = true;
  /// A new file begins once one has this many bytes, or spans this long. Either needs a folder.
  std::optional<uint64_t> split_size = {};
  std::optional<Span> split_duration = {};
  /// Compresses and writes on a thread of its own. The bytes are the same.
  bool asynchronous = false;
  /// How much may wait for that thread. Then `write` waits too, so nothing is dropped.
  size_t queue_bytes = size_t{32} << 20;
  /// Whether an earlier recording of Rehearse's may be replaced. No other file ever is.
  bool replace = true;
  /// Marks it as one that cannot be made again, such as a robot's. Only a recorder that has this
  /// too can then replace it.
  bool protect = false;
  /// Kept in each file, under the name "rehearse".
  std::map<std::string, std::string> notes = {};
};

/// Whether a recorder with that `protect` could replace what is at `path`.
bool is_replaceable(const std::string& path, bool protect);

/// Writes MCAP as rosbag2 lays it out. Each message is handed to the operating system as it comes,
/// so one that has been written outlives the process. The same calls give the same bytes.
///
/// Members are safe from any thread. They throw BagError, from then on, once writing has failed.
class Recorder {
 public:
  /// A `path` that ends in ".mcap" is one file. Any other is a folder, with `metadata.yaml`.
  explicit Recorder(const std::string& path, RecorderOptions options = {});

  /// One whose file has no name, and is only for `read_back`.
  Recorder();

  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;

  /// Closes it, and throws a failure that has not been thrown yet, unless another is on its way.
  ~Recorder() noexcept(false);

  /// `time` is since 1970. A topic keeps the QoS of its first message.
  void write(const std::string& topic, const AnyMessage& message, Duration time,
             const Qos& qos = {}, uint32_t sequence = 0);

  /// The same for a topic that has several publishers, each with its offer, and a message that was
  /// sent at another time than it was recorded. Only a topic's first message asks for `offers`.
  void write_offered(const std::string& topic, const AnyMessage& message, Duration time,
                     Duration publish_time, const std::function<std::vector<Qos>()>& offers,
                     uint32_t sequence);

  template <RosMessage T>
  void write(const std::string& topic, T message, Duration time, const Qos& qos = {}) {
    write(topic, AnyMessage(std::move(message)), time, qos);
  }

  /// Copies a message of another bag, or one that is already in CDR.
  void write(const BagMessage& message);

  /// All that has been written so far. It counts as truncated until the recorder is closed.
  Bag read_back(BagOptions options = {});

  /// Writes what is queued, and then the indexes.
  void close();

 private:
  class State;
  std::shared_ptr<State> state_;
};

}  // namespace rehearse
