#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <gtest/gtest.h>

#include "rehearse/events/event.hpp"
#include "rehearse/kernel/ledger.hpp"

namespace rehearse {

/// A failure or a skip, as GoogleTest records it.
struct Verdict {
  testing::TestPartResult::Type type;
  std::string file;
  int line;
  std::string text;
};

/// Does nothing if `text` is empty.
void add_paragraph(Verdict& verdict, const std::string& text);

/// How one run of a scenario went.
struct Outcome {
  std::vector<Verdict> verdicts;
  /// See Run::context.
  std::string context;
  /// From `RecordProperty`.
  std::vector<std::pair<std::string, std::string>> properties;
  /// What the run could not check.
  std::vector<std::string> remarks;

  enum class End : uint8_t { ByItself, Hung, OutOfTime };
  End end = End::ByItself;
  /// For a crash, a digest of its stack.
  uint64_t crash_site = 0;
  /// Set if the run ended with a memory error.
  struct MemoryError {
    std::string what;
    /// Identifies the call that freed the block, for `threads::call_at_free`. 0 if there was none.
    uint64_t free_id;
    /// A paragraph on where that call was.
    std::string where_freed;
  };
  std::optional<MemoryError> memory_error;
  /// The longest real time for which it seemed to hang, and then went on.
  Duration longest_stall{};

  /// Null if there is none.
  [[nodiscard]] const Verdict* first_failure() const;
  [[nodiscard]] bool failed() const { return first_failure() != nullptr; }
};

/// What a run's process leaves for its parent, however it ends. Make it before the fork.
class BlackBox {
 public:
  /// Lives in memory that both processes share.
  struct Instruments {
    std::atomic<uint64_t> pulse;
    /// The signal that crashed the run. Describing the crash may itself end in another.
    std::atomic<int> fatal_signal;
    std::atomic<uint64_t> crash_site;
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

  Instruments& instruments() { return *instruments_; }

  // For the child. Each is one atomic append, so they are safe from any thread.
  void write_verdict(const Verdict& verdict) const;
  void write_context(const std::string& context) const;
  void write_property(const std::string& key, const std::string& value) const;
  void write_remark(const std::string& remark) const;
  void write_memory_error(const Outcome::MemoryError& error) const;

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
  [[nodiscard]] std::string describe_headlines() const;

  SharedMemory<Instruments> instruments_;
  Ledger ledger_;
  size_t noted_ = 0;
};

}  // namespace rehearse
