#pragma once

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>

#include "rehearse/bag/bag.hpp"
#include "rehearse/kernel/posix.hpp"

namespace rehearse::bag {

using Bytes = std::span<const uint8_t>;

/// The most that one record, chunk or message may take, once decompressed.
inline constexpr size_t largest_record = size_t{1} << 30;

inline std::string_view as_text(Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

inline Bytes as_bytes(std::string_view text) {
  return {reinterpret_cast<const uint8_t*>(text.data()), text.size()};
}

/// What is wrong with a file that the thrower need not know the name of.
class Damage : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Calls `work`, and turns its Damage into a BagError that names `path`.
template <class Work>
auto in_file(const std::string& path, const Work& work) try {
  return work();
} catch (const Damage& damage) {
  throw BagError(path + ": " + damage.what());
}

/// Bytes that are not cleared first, so that pages which are never filled cost nothing.
class Buffer {
 public:
  [[nodiscard]] uint8_t* data() const { return data_.get(); }
  [[nodiscard]] size_t size() const { return size_; }
  [[nodiscard]] Bytes bytes() const { return {data(), size_}; }

  /// Keeps what is there.
  void resize(size_t size);
  void append(Bytes bytes);

 private:
  std::unique_ptr<uint8_t, decltype(&std::free)> data_{nullptr, std::free};
  size_t size_ = 0;
  size_t capacity_ = 0;
};

/// An open file. Members throw Damage.
class File {
 public:
  static File open(const std::string& path);
  /// Fails if there is one.
  static File create(const std::string& path);
  /// One with no name, in `TMPDIR`.
  static File temporary();

  [[nodiscard]] uint64_t size() const;
  /// A name by which this process can open it again.
  [[nodiscard]] std::string alias() const;

  /// Makes `into` those bytes of the file.
  void read(uint64_t offset, size_t size, Buffer& into) const;
  [[nodiscard]] bool starts_with(std::string_view text) const;
  void write(uint64_t offset, Bytes bytes) const;

  /// Calls `visit` with the first `size` bytes, a piece at a time.
  void for_each_piece(uint64_t size, const std::function<void(Bytes)>& visit,
                      const std::function<void(double)>& on_progress) const;

 private:
  File(const std::string& path, int flags, const std::string& verb);

  FileDescriptor descriptor_;
};

}  // namespace rehearse::bag
