#pragma once

#include <cstdint>
#include <functional>
#include <iterator>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "rehearse/bus/qos.hpp"
#include "rehearse/kernel/string_options.hpp"
#include "rehearse/message/any_message.hpp"

namespace rehearse {

/// A bag that cannot be read or written. The message names the file and the cause.
class BagError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct BagTopic {
  std::string name;
  /// "std_msgs/msg/String".
  std::string type = {};
  std::string encoding = "cdr";
  /// "ros2msg" or "ros2idl". Empty if the bag stores no schema.
  std::string schema_encoding = {};
  std::string schema = {};
  /// What its publishers offered.
  std::vector<Qos> offers = {};
  uint64_t count = 0;
};

/// Named sets of keys and values.
using BagMetadata = std::map<std::string, std::map<std::string, std::string>>;

struct BagAttachment {
  std::string name;
  std::string media_type;
  uint64_t size;
};

struct BagFile {
  std::string path;
  /// "mcap" or "sqlite3".
  std::string storage = {};
  uint64_t size = 0;
  /// Whether its writer never finished it. Every complete message is still read.
  bool is_truncated = false;
  BagMetadata metadata = {};
  std::vector<BagAttachment> attachments = {};
};

namespace detail {
class BagContents;
class BagMerge;
}  // namespace detail

/// A view of one message. `bytes` are valid until the next is read.
struct BagMessage {
  const BagTopic* topic = nullptr;
  /// When it was recorded, since 1970.
  Duration time{};
  /// When it was sent, on the sender's clock. A recorder writes `time` in place of zero.
  Duration publish_time{};
  uint32_t sequence = 0;
  std::span<const uint8_t> bytes = {};
  const detail::BagContents* bag = nullptr;

  /// By the bag's own schema. Throws BagError.
  [[nodiscard]] AnyMessage decode() const;

  /// Throws BagError, naming the field, if the bag defines the type in another way.
  [[nodiscard]] AnyMessage decode_as(const MessageType& type) const;

  template <RosMessage T>
  [[nodiscard]] T as() const {
    return decode_as(type_of<T>()).template as<T>();
  }
};

/// One pass over messages, in the order of their times. Each step may throw BagError.
class BagReader {
 public:
  explicit BagReader(std::shared_ptr<detail::BagMerge> merge) : merge_(std::move(merge)) {}

  /// Null at the end.
  const BagMessage* next();

  struct Iterator {
    BagReader* reader;
    const BagMessage* message;

    const BagMessage& operator*() const { return *message; }
    void operator++() { message = reader->next(); }
    bool operator==(std::default_sentinel_t /*end*/) const { return message == nullptr; }
  };

  Iterator begin() { return {this, next()}; }
  static std::default_sentinel_t end() { return {}; }

 private:
  std::shared_ptr<detail::BagMerge> merge_;
};

struct BagOptions {
  /// Folders of `.msg` files, for topics whose schema the bag does not store.
  StringList types = {};
  /// Told, during long work, how much of it is done, from 0 to 1.
  std::function<void(double)> on_progress = {};
};

struct BagSelection {
  /// Exact names. By default, all.
  std::optional<std::vector<std::string>> topics = {};
  /// Times since 1970. Both are included.
  Duration from = Duration::min();
  Duration to = Duration::max();
};

/// A `.mcap` or `.db3` file, or a rosbag2 folder. Nothing is ever written there. Copies share the
/// open files, and are for one thread at a time.
class Bag {
 public:
  /// Throws BagError.
  explicit Bag(const std::string& path, BagOptions options = {});

  [[nodiscard]] const std::string& path() const;
  [[nodiscard]] const std::vector<BagFile>& files() const;
  [[nodiscard]] const std::vector<BagTopic>& topics() const;
  [[nodiscard]] uint64_t count() const;

  /// The times of the first and the last message, since 1970. Both are 0 in an empty bag.
  [[nodiscard]] Duration start() const;
  [[nodiscard]] Duration end() const;

  /// "<file> is truncated: ...", or nothing if every file is whole.
  [[nodiscard]] std::optional<std::string> truncation() const;

  /// The type that `decode` gives the messages of one of `topics()`. Throws BagError.
  [[nodiscard]] const MessageType& definition(const BagTopic& topic) const;

  /// Throws BagError, naming the field, unless the topic can be read as `type`.
  void require_readable_as(const BagTopic& topic, const MessageType& type) const;

  /// Memory does not grow with the size of the bag.
  [[nodiscard]] BagReader messages(const BagSelection& selection = {}) const;

 private:
  std::shared_ptr<const detail::BagContents> contents_;
};

std::vector<std::string> topic_names(const Bag& bag);

}  // namespace rehearse
