#pragma once

#include <memory>
#include <string_view>

#include "rehearse/bag/internal/file.hpp"
#include "rehearse/bag/recorder.hpp"

namespace rehearse::bag {

/// MCAP's name for it: "", "zstd" or "lz4".
std::string_view name_of(Compression compression);
/// Throws Damage.
Compression compression_named(std::string_view name);

inline bool is_zstd(Bytes bytes) { return as_text(bytes).starts_with("\x28\xB5\x2F\xFD"); }

/// Makes `out` all that `in` holds, which is expected to be `size_hint` bytes. Memory follows what
/// comes out, and not the hint. Returns whether `in` was complete. Throws Damage if it is corrupt,
/// or holds more than `limit`.
bool decompress(Compression compression, Bytes in, Buffer& out, size_t size_hint, size_t limit);

/// The same for a file of zstd, of any size.
bool decompress(const File& from, const File& to, const std::function<void(double)>& on_progress);

/// Makes one frame after another. Each member appends to `out`.
class Compressor {
 public:
  static std::unique_ptr<Compressor> make(Compression compression);

  Compressor() = default;
  Compressor(const Compressor&) = delete;
  Compressor& operator=(const Compressor&) = delete;
  virtual ~Compressor() = default;

  virtual void begin(Buffer& /*out*/) {}
  virtual void add(Bytes in, Buffer& out) { out.append(in); }
  /// After it, all that was added can be decompressed, though the frame is not complete.
  virtual void flush(Buffer& /*out*/) {}
  virtual void end(Buffer& /*out*/) {}
};

}  // namespace rehearse::bag
