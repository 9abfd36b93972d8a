#pragma once

#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "rehearse/kernel/posix.hpp"

namespace rehearse {

/// Records that forked processes leave for the one that made it, however they end.
class Ledger {
 public:
  using Record = std::vector<std::string>;

  Ledger();
  /// The ledger of another process, whose `descriptor()` this one has inherited.
  explicit Ledger(int descriptor) : file_(descriptor) {}

  /// It is closed on `exec`.
  [[nodiscard]] int descriptor() const { return file_.get(); }

  /// One atomic write, so it is safe from any thread. If that fails, the process ends with code 1,
  /// since a failure that cannot be recorded must not look like a pass.
  void append(std::initializer_list<std::string_view> fields) const;

  /// Removes and returns all records, oldest first.
  [[nodiscard]] std::vector<Record> take() const;

 private:
  FileDescriptor file_;
};

}  // namespace rehearse
