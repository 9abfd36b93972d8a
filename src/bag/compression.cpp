#include "rehearse/bag/internal/compression.hpp"

#include <zstd.h>

#include <algorithm>
#include <array>

#include <fmt/format.h>
#include <lz4frame.h>

#include "rehearse/message/print.hpp"

namespace rehearse::bag {
namespace {

constexpr std::array<std::string_view, 3> compression_names{"", "zstd", "lz4"};

size_t from_zstd(size_t result) {
  if (ZSTD_isError(result) == 0) return result;
  throw Damage(fmt::format("zstd: {}", ZSTD_getErrorName(result)));
}

size_t from_lz4(size_t result) {
  if (LZ4F_isError(result) == 0) return result;
  throw Damage(fmt::format("lz4: {}", LZ4F_getErrorName(result)));
}

struct Decoded {
  size_t size;
  bool ends_frame;
};

// Each decoder takes from the front of `in`, and puts up to `room` bytes in `out`.

class ZstdDecoder {
 public:
  Decoded decode(Bytes& in, void* out, size_t room) {
    ZSTD_inBuffer source{in.data(), in.size(), 0};
    ZSTD_outBuffer target{out, room, 0};
    const size_t left = from_zstd(ZSTD_decompressStream(context_.get(), &target, &source));
    in = in.subspan(source.pos);
    return {target.pos, left == 0};
  }

 private:
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

class Lz4Decoder {
 public:
  Lz4Decoder() { from_lz4(LZ4F_createDecompressionContext(&context_, LZ4F_VERSION)); }
  Lz4Decoder(const Lz4Decoder&) = delete;
  Lz4Decoder& operator=(const Lz4Decoder&) = delete;
  ~Lz4Decoder() { LZ4F_freeDecompressionContext(context_); }

  Decoded decode(Bytes& in, void* out, size_t room) {
    size_t taken = in.size();
    const size_t left = from_lz4(LZ4F_decompress(context_, out, &room, in.data(), &taken, nullptr));
    in = in.subspan(taken);
    return {room, left == 0};
  }

 private:
  LZ4F_dctx* context_ = nullptr;
};

template <class Decoder>
bool decode_all(Decoder& decoder, Bytes in, Buffer& out, size_t size_hint, size_t limit) {
  size_t size = 0;
  out.resize(std::min<size_t>(size_hint, 16 << 20) + 1);
  for (;;) {
    const Decoded step = decoder.decode(in, out.data() + size, out.size() - size);
    size += step.size;
    if (size > limit) throw Damage(fmt::format("it decompresses to more than {} bytes", limit));
    if (in.empty() && (step.ends_frame || size < out.size())) {
      out.resize(size);
      return step.ends_frame;
    }
    if (size == out.size()) out.resize(std::min(2 * size, limit + 1));
  }
}

class ZstdCompressor : public Compressor {
 public:
  ZstdCompressor() {
    from_zstd(ZSTD_CCtx_setParameter(context_.get(), ZSTD_c_compressionLevel, 1));
  }

  void add(Bytes in, Buffer& out) override { run(in, out, ZSTD_e_continue); }
  void flush(Buffer& out) override { run({}, out, ZSTD_e_flush); }
  void end(Buffer& out) override { run({}, out, ZSTD_e_end); }

 private:
  void run(Bytes in, Buffer& out, ZSTD_EndDirective directive) {
    ZSTD_inBuffer source{in.data(), in.size(), 0};
    size_t left = 0;
    do {
      const size_t used = out.size();
      out.resize(used + ZSTD_CStreamOutSize());
      ZSTD_outBuffer target{out.data(), out.size(), used};
      left = from_zstd(ZSTD_compressStream2(context_.get(), &target, &source, directive));
      out.resize(target.pos);
    } while (directive == ZSTD_e_continue ? source.pos < source.size : left > 0);
  }

  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context_{ZSTD_createCCtx(), ZSTD_freeCCtx};
};

class Lz4Compressor : public Compressor {
 public:
  Lz4Compressor() { from_lz4(LZ4F_createCompressionContext(&context_, LZ4F_VERSION)); }
  ~Lz4Compressor() override { LZ4F_freeCompressionContext(context_); }

  void begin(Buffer& out) override {
    run(0, out, [&](void* to, size_t room) { return LZ4F_compressBegin(context_, to, room, {}); });
  }
  void add(Bytes in, Buffer& out) override {
    run(in.size(), out, [&](void* to, size_t room) {
      return LZ4F_compressUpdate(context_, to, room, in.data(), in.size(), {});
    });
  }
  void flush(Buffer& out) override {
    run(0, out, [&](void* to, size_t room) { return LZ4F_flush(context_, to, room, {}); });
  }
  void end(Buffer& out) override {
    run(0, out, [&](void* to, size_t room) { return LZ4F_compressEnd(context_, to, room, {}); });
  }

 private:
  template <class Step>
  static void run(size_t in_size, Buffer& out, const Step& step) {
    const size_t used = out.size();
    out.resize(used + LZ4F_HEADER_SIZE_MAX + LZ4F_compressBound(in_size, nullptr));
    out.resize(used + from_lz4(step(out.data() + used, out.size() - used)));
  }

  LZ4F_cctx* context_ = nullptr;
};

}  // namespace

std::string_view name_of(Compression compression) {
  return compression_names.at(static_cast<size_t>(compression));
}

Compression compression_named(std::string_view name) {
  const auto* found = std::ranges::find(compression_names, name);
  if (found == compression_names.end()) {
    throw Damage(fmt::format("a chunk's compression is {}, not zstd or lz4", quote(name)));
  }
  return static_cast<Compression>(found - compression_names.begin());
}

bool decompress(Compression compression, Bytes in, Buffer& out, size_t size_hint, size_t limit) {
  if (compression == Compression::Zstd) {
    ZstdDecoder decoder;
    return decode_all(decoder, in, out, size_hint, limit);
  }
  Lz4Decoder decoder;
  return decode_all(decoder, in, out, size_hint, limit);
}

bool decompress(const File& from, const File& to, const std::function<void(double)>& on_progress) {
  ZstdDecoder decoder;
  Buffer out;
  out.resize(1 << 20);
  uint64_t offset = 0;
  Decoded step{0, false};
  const auto decode_piece = [&](Bytes in) {
    do {
      step = decoder.decode(in, out.data(), out.size());
      to.write(offset, out.bytes().first(step.size));
      offset += step.size;
    } while (!in.empty() || (step.size == out.size() && !step.ends_frame));
  };
  from.for_each_piece(from.size(), decode_piece, on_progress);
  return step.ends_frame;
}

std::unique_ptr<Compressor> Compressor::make(Compression compression) {
  if (compression == Compression::Zstd) return std::make_unique<ZstdCompressor>();
  if (compression == Compression::Lz4) return std::make_unique<Lz4Compressor>();
  return std::make_unique<Compressor>();
}

}  // namespace rehearse::bag
