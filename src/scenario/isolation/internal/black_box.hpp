#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include <gtest/gtest.h>

#include "rehearse/events/event.hpp"
#include "rehearse/kernel/posix.hpp"

namespace rehearse {

/// A failure or a skip, as GoogleTest records it.
struct Verdict {
  testing::TestPartResult::Type type;
  std::string file;
  int line;
  std::string text;
};

/// How one run of a scenario went.
struct Outcome {
  std::vector<Verdict> verdicts;
  /// See Run::context.
  std::string context;
  /// From `RecordProperty`.
  std::vector<std::pair<std::string, std::string>> properties;

  [[nodiscard]] bool failed() const;
};

/// What a run's process leaves for its parent, however it ends. Make it before the fork.
class BlackBox {
 public:
  /// Lives in memory that both processes share.
  struct Instruments {
    std::atomic<uint64_t> pulse;
    /// The signal that crashed the run. Describing the crash may itself end in another.
    std::atomic<int> fatal_signal;
    /// Set when the run has come to its proper end.
    std::atomic<bool> finished;

    /// The last events, without payloads, for a process that dies too suddenly to describe them.
    struct Headline {
      uint64_t seq;
      Duration time;
      EventKind kind;
      GoalStatus status;
      uint8_t name_size;
      std::array<char, 101> name;
    };
    std::array<Headline, 8> headlines;
  };

  BlackBox();
  BlackBox(const BlackBox&) = delete;
  BlackBox& operator=(const BlackBox&) = delete;
  ~BlackBox();

  Instruments& instruments() { return *instruments_; }

  // For the child. Each is one atomic append, so they are safe from any thread.
  void write_verdict(const Verdict& verdict) const;
  void write_context(const std::string& context) const;
  void write_property(const std::string& key, const std::string& value) const;

  void note(const Event& event) {
    if (event.name == "/parameter_events") return;
    auto& headline = instruments_->headlines[noted_++ % instruments_->headlines.size()];
    headline.seq = event.seq;
    headline.time = event.time;
    headline.kind = event.kind;
    headline.status = event.status;
    headline.name_size = event.name.copy(headline.name.data(), headline.name.size());
  }

  /// For the parent, once the child has ended.
  [[nodiscard]] Outcome read() const;

 private:
  void append(int tag, int number, const std::string& first, const std::string& second) const;
  [[nodiscard]] std::string describe_headlines() const;

  Instruments* instruments_;
  FileDescriptor records_;
  size_t noted_ = 0;
};

}  // namespace rehearse
