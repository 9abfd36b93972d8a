#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <string_view>

namespace rehearse::cli {

/// A line on standard error that is redrawn as work goes on. It shows only on a terminal, and only
/// once the work has taken a moment.
class Progress {
 public:
  Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { clear(); }

  /// Calls `text` only when the line is due.
  void show(const std::function<std::string()>& text);
  void clear();
  /// Shows nothing from now on.
  void hide();

  /// For `BagOptions::on_progress`.
  std::function<void(double)> reporter(std::string label);

 private:
  bool is_enabled_;
  bool is_shown_ = false;
  std::chrono::steady_clock::time_point next_;
};

/// With control characters escaped, so that text from a bag cannot steer a terminal.
std::string printable(std::string_view text);

/// Writes "rehearse: <text>" on standard error.
void complain(std::string_view text);

/// Throws UsageError if there is a file at `path` that is not empty and does not begin with `mark`.
void require_replaceable(const std::string& path, std::string_view mark);

/// Throws if that fails.
void write_file(const std::string& path, std::string_view text);

/// Writes on standard output. Throws if that fails.
void print(std::string_view text);

}  // namespace rehearse::cli
