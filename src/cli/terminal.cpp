#include "rehearse/cli/terminal.hpp"

#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <fstream>
#include <utility>

#include <fmt/format.h>

#include "rehearse/kernel/error.hpp"
#include "rehearse/kernel/posix.hpp"

namespace rehearse::cli {

using namespace std::chrono_literals;

Progress::Progress()
    : is_enabled_(isatty(STDERR_FILENO) == 1), next_(std::chrono::steady_clock::now() + 200ms) {}

void Progress::show(const std::function<std::string()>& text) {
  if (!is_enabled_ || std::chrono::steady_clock::now() < next_) return;
  next_ = std::chrono::steady_clock::now() + 100ms;
  is_shown_ = true;
  fmt::print(stderr, "\r{}\x1b[K", text());
}

void Progress::clear() {
  if (std::exchange(is_shown_, false)) (void)std::fputs("\r\x1b[K", stderr);
}

void Progress::hide() {
  clear();
  is_enabled_ = false;
}

std::function<void(double)> Progress::reporter(std::string label) {
  return [this, label = std::move(label)](double done) {
    show([&] { return fmt::format("{} {:3.0f}%", label, 100 * done); });
  };
}

std::string printable(std::string_view text) {
  std::string shown;
  for (const char letter : text) {
    const auto code = static_cast<unsigned char>(letter);
    const bool is_control = (code < 0x20 && letter != '\n') || code == 0x7F;
    shown += is_control ? fmt::format("\\x{:02x}", code) : std::string(1, letter);
  }
  return shown;
}

void complain(std::string_view text) { fmt::print(stderr, "rehearse: {}\n", printable(text)); }

void require_replaceable(const std::string& path, std::string_view mark) {
  if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) return;
  std::string start(mark.size(), '\0');
  std::ifstream file(path);
  file.read(start.data(), std::ssize(start));
  if (file.gcount() > 0 && start != mark)
    throw UsageError(path + " exists, and this command did not write it. Name another file.");
}

void write_file(const std::string& path, std::string_view text) {
  std::ofstream file(path);
  file << text;
  file.close();
  checked(file ? 0 : -1, ("cannot write " + path).c_str());
}

void print(std::string_view text) {
  const bool is_written = std::fwrite(text.data(), 1, text.size(), stdout) == text.size();
  checked(is_written ? 0 : -1, "cannot write the output");
}

}  // namespace rehearse::cli
