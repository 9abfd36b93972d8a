#pragma once

// Files and bags for tests to work on.

#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

#include "support/common.hpp"

namespace rehearse::test {

/// Where the tests' bags begin: in 2020, before the sim world does.
inline constexpr Duration epoch = 1'600'000'000s;

/// A folder that lasts as long as this.
class Scratch {
 public:
  Scratch() {
    if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error("cannot make " + path_);
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { std::filesystem::remove_all(path_); }

  [[nodiscard]] const std::string& path() const { return path_; }
  std::string operator/(const std::string& name) const { return path_ + "/" + name; }

 private:
  std::string path_ = testing::TempDir() + "rehearse-test-XXXXXX";
};

inline std::string read_file(const std::string& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

inline std::string write_file(const std::string& path, std::string_view bytes) {
  std::filesystem::create_directories(std::filesystem::path(path).parent_path());
  std::ofstream(path, std::ios::binary) << bytes;
  return path;
}

/// A message, at a time from `epoch`.
struct Entry {
  template <RosMessage T>
  Entry(Duration at, std::string on, T value, const Qos& offer = {})
      : time(at), topic(std::move(on)), message(std::move(value)), qos(offer) {}

  Duration time;
  std::string topic;
  AnyMessage message;
  Qos qos;
};

inline std::string make_bag(const std::string& path, const std::vector<Entry>& entries,
                            const RecorderOptions& options = {}) {
  Recorder recorder(path, options);
  for (const Entry& entry : entries)
    recorder.write(entry.topic, entry.message, epoch + entry.time, entry.qos);
  return path;
}

/// 0, 1, 2 and so on, `gap` apart.
inline std::vector<Entry> counting(const std::string& topic, int count, Duration gap) {
  std::vector<Entry> entries;
  entries.reserve(count);
  for (int i = 0; i < count; ++i) entries.emplace_back(i * gap, topic, number(i));
  return entries;
}

/// One message that says what it likes about its type.
inline std::string make_raw_bag(const std::string& path, const BagTopic& topic,
                                const std::vector<uint8_t>& bytes) {
  Recorder(path).write({.topic = &topic, .time = epoch, .bytes = bytes});
  return path;
}

inline std::vector<int> numbers_in(const Bag& bag, const BagSelection& selection = {}) {
  std::vector<int> numbers;
  for (const BagMessage& message : bag.messages(selection))
    numbers.push_back(message.as<Int32>().data);
  return numbers;
}

/// What `work` throws, or "no error".
inline std::string error_of(const std::function<void()>& work) try {
  work();
  return "no error";
} catch (const std::runtime_error& error) {
  return error.what();
}

}  // namespace rehearse::test

#define EXPECT_ERROR(statement, ...) \
  SAYS(__VA_ARGS__)(::rehearse::test::error_of([&] { statement; }))

#define SKIP_UNLESS_THERE_IS(path) \
  if (!std::filesystem::exists(path)) GTEST_SKIP() << "there is no " << (path)
