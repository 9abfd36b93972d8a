#include "rehearse/bag/recorder.hpp"

#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <thread>
#include <tuple>
#include <utility>

#include "rehearse/bag/internal/output.hpp"
#include "rehearse/bag/patterns.hpp"
#include "rehearse/kernel/error.hpp"
#include "rehearse/message/cdr.hpp"
#include "rehearse/schema/schema.hpp"

namespace rehearse {

class Recorder::State {
 public:
  State(const std::string& path, RecorderOptions options)
      : options_(std::move(options)), output_(path, options_) {
    if (options_.asynchronous) writer_ = std::thread([this] { write_queued(); });
  }

  const std::string& schema_of(const MessageType& type) {
    const std::lock_guard lock(mutex_);
    const auto [entry, is_new] = schemas_.try_emplace(&type);
    if (is_new) entry->second = write_schema(type);
    return entry->second;
  }

  /// The recorder's own description of a topic, or null if it is not recorded.
  template <class Describe>
  const BagTopic* topic(const std::string& name, const std::string& type, const std::string& schema,
                        const Describe& describe) {
    const std::lock_guard lock(mutex_);
    const auto found = topics_.find(std::tie(name, type, schema));
    if (found != topics_.end()) return found->second.get();
    std::unique_ptr<BagTopic> topic;
    if (is_selected(options_.topics, options_.exclude, name)) {
      topic = std::make_unique<BagTopic>(describe());
      topic->count = 0;
    }
    return (topics_[{name, type, schema}] = std::move(topic)).get();
  }

  /// The message's topic must be one from `topic`.
  void write(BagMessage message) {
    require_non_negative(message.time, "time of a recorded message");
    if (message.publish_time == Duration{}) message.publish_time = message.time;
    const bag::Bytes bytes = message.bytes;
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] {
      return queue_.empty() || queued_bytes_ + bytes.size() <= options_.queue_bytes;
    });
    throw_any_failure();
    if (is_closed_) throw UsageError("the recorder is closed");
    if (options_.asynchronous) {
      queued_bytes_ += queue_.emplace_back(Item{message, {bytes.begin(), bytes.end()}}).cost();
      changed_.notify_all();
    } else {
      failure_ = attempt([&] { output_.write(message); });
      throw_any_failure();
    }
  }

  std::string flush_for_reading() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return queue_.empty(); });
    throw_any_failure();
    return output_.flush_for_reading();
  }

  void close(bool repeats_failure) {
    const std::lock_guard closing(closing_);
    std::unique_lock lock(mutex_);
    if (!std::exchange(is_closed_, true)) {
      changed_.notify_all();
      lock.unlock();
      if (writer_.joinable()) writer_.join();
      lock.lock();
      if (!failure_) failure_ = attempt([&] { output_.close(); });
    }
    if (repeats_failure || !is_failure_known_) throw_any_failure();
  }

 private:
  struct Item {
    BagMessage message;
    /// A copy of those that `message` pointed to.
    std::vector<uint8_t> bytes;

    [[nodiscard]] size_t cost() const { return sizeof(Item) + bytes.size(); }
  };

  template <class Work>
  static std::exception_ptr attempt(const Work& work) try {
    work();
    return nullptr;
  } catch (...) {
    return std::current_exception();
  }

  void throw_any_failure() {
    if (!failure_) return;
    is_failure_known_ = true;
    std::rethrow_exception(failure_);
  }

  void write_queued() {
    std::unique_lock lock(mutex_);
    while (!failure_) {
      changed_.wait(lock, [this] { return is_closed_ || !queue_.empty(); });
      if (queue_.empty()) return;
      // It stays in the queue, so that an empty queue means that all is written.
      Item& item = queue_.front();
      item.message.bytes = item.bytes;
      lock.unlock();
      const std::exception_ptr failure = attempt([&] { output_.write(item.message); });
      lock.lock();
      queued_bytes_ -= item.cost();
      queue_.pop_front();
      failure_ = failure;
      if (failure_) queue_.clear();
      changed_.notify_all();
    }
  }

  RecorderOptions options_;
  bag::Output output_;
  std::mutex closing_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<const MessageType*, std::string> schemas_;
  /// By name, type and schema.
  std::map<std::tuple<std::string, std::string, std::string>, std::unique_ptr<BagTopic>,
           std::less<>>
      topics_;
  std::deque<Item> queue_;
  size_t queued_bytes_ = 0;
  std::exception_ptr failure_;
  bool is_failure_known_ = false;
  bool is_closed_ = false;
  std::thread writer_;
};

Recorder::Recorder(const std::string& path, RecorderOptions options) {
  if (path.empty()) throw UsageError("a recording needs a path");
  state_ = std::make_shared<State>(path, std::move(options));
}

Recorder::Recorder()
    : state_(std::make_shared<State>("", RecorderOptions{.compression = Compression::Lz4})) {}

Recorder::~Recorder() noexcept(false) {
  try {
    state_->close(false);
  } catch (...) {
    if (std::uncaught_exceptions() == 0) throw;
  }
}

void Recorder::write(const std::string& topic, const AnyMessage& message, Duration time,
                     const Qos& qos, uint32_t sequence) {
  write_offered(topic, message, time, time, [&] { return std::vector{qos}; }, sequence);
}

void Recorder::write_offered(const std::string& topic, const AnyMessage& message, Duration time,
                             Duration publish_time, const std::function<std::vector<Qos>()>& offers,
                             uint32_t sequence) {
  const MessageType& type = message.type();
  const std::string& schema = state_->schema_of(type);
  const BagTopic* own = state_->topic(topic, type.name(), schema, [&] {
    return BagTopic{topic, type.name(), "cdr", "ros2msg", schema, offers()};
  });
  if (own == nullptr) return;
  const std::vector<uint8_t> bytes = serialize(message);
  state_->write({own, time, publish_time, sequence, bytes});
}

void Recorder::write(const BagMessage& message) {
  const BagTopic* own = state_->topic(message.topic->name, message.topic->type,
                                      message.topic->schema, [&] { return *message.topic; });
  if (own == nullptr) return;
  state_->write({own, message.time, message.publish_time, message.sequence, message.bytes});
}

Bag Recorder::read_back(BagOptions options) {
  return Bag(state_->flush_for_reading(), std::move(options));
}

void Recorder::close() { state_->close(true); }

}  // namespace rehearse
