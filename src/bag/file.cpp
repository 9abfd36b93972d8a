#include "rehearse/bag/internal/file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <new>
#include <tuple>

#include <fmt/format.h>

namespace rehearse::bag {
namespace {

[[noreturn]] void fail_to(std::string_view verb) {
  throw Damage(fmt::format("cannot {}: {}", verb, std::strerror(errno)));
}

}  // namespace

void Buffer::resize(size_t size) {
  if (size > capacity_) {
    const size_t capacity = std::max(size, capacity_ + (capacity_ / 2));
    void* larger = std::realloc(data_.get(), capacity);
    if (larger == nullptr) throw std::bad_alloc();
    std::ignore = data_.release();
    data_.reset(static_cast<uint8_t*>(larger));
    capacity_ = capacity;
  }
  size_ = size;
}

void Buffer::append(Bytes bytes) {
  resize(size_ + bytes.size());
  std::ranges::copy(bytes, data() + size_ - bytes.size());
}

File::File(const std::string& path, int flags, const std::string& verb)
    : descriptor_(::open(path.c_str(), flags | O_CLOEXEC, 0666)) {
  if (descriptor_.get() < 0) fail_to(verb);
}

File File::open(const std::string& path) {
  // Without O_NONBLOCK, opening a pipe would wait for a writer.
  File file(path, O_RDONLY | O_NONBLOCK, "open it");
  struct stat status{};
  if (fstat(file.descriptor_.get(), &status) != 0 || !S_ISREG(status.st_mode)) {
    throw Damage("it is not a regular file");
  }
  return file;
}

File File::create(const std::string& path) {
  return {path, O_RDWR | O_CREAT | O_EXCL, "create it"};
}

File File::temporary() {
  const std::string folder = environment("TMPDIR").value_or("/tmp");
  return {folder, O_RDWR | O_TMPFILE, "make a temporary file in " + folder};
}

uint64_t File::size() const {
  const off_t end = lseek(descriptor_.get(), 0, SEEK_END);
  if (end < 0) fail_to("read");
  return end;
}

std::string File::alias() const { return fmt::format("/proc/self/fd/{}", descriptor_.get()); }

void File::read(uint64_t offset, size_t size, Buffer& into) const {
  into.resize(size);
  for (size_t done = 0; done < size;) {
    const ssize_t count = pread(descriptor_.get(), into.data() + done, size - done,
                                static_cast<off_t>(offset + done));
    if (count == 0) throw Damage("it became shorter while it was being read");
    if (count < 0 && errno != EINTR) fail_to("read");
    done += std::max<ssize_t>(count, 0);
  }
}

bool File::starts_with(std::string_view text) const {
  Buffer start;
  read(0, std::min<uint64_t>(size(), text.size()), start);
  return as_text(start.bytes()) == text;
}

void File::write(uint64_t offset, Bytes bytes) const {
  for (size_t done = 0; done < bytes.size();) {
    const ssize_t count = pwrite(descriptor_.get(), bytes.data() + done, bytes.size() - done,
                                 static_cast<off_t>(offset + done));
    if (count < 0 && errno != EINTR) fail_to("write");
    done += std::max<ssize_t>(count, 0);
  }
}

void File::for_each_piece(uint64_t size, const std::function<void(Bytes)>& visit,
                          const std::function<void(double)>& on_progress) const {
  Buffer piece;
  for (uint64_t offset = 0; offset < size; offset += piece.size()) {
    on_progress(static_cast<double>(offset) / static_cast<double>(size));
    read(offset, std::min<uint64_t>(size - offset, 256 << 10), piece);
    visit(piece.bytes());
  }
}

}  // namespace rehearse::bag
