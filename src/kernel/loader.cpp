#include "rehearse/kernel/loader.hpp"

#include <execinfo.h>
#include <link.h>
#include <sys/auxv.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

#include "rehearse/kernel/strand.hpp"

namespace rehearse {
namespace {

/// The addresses of the dynamic loader's own image.
struct Image {
  uintptr_t start = getauxval(AT_BASE);
  uintptr_t end = start;
};

Image find_loader() {
  Image loader;
  dl_iterate_phdr(
      [](dl_phdr_info* object, size_t /*size*/, void* data) {
        Image& image = *static_cast<Image*>(data);
        if (object->dlpi_addr != image.start) return 0;
        for (const auto& segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
          image.end = std::max(image.end, image.start + segment.p_vaddr + segment.p_memsz);
        }
        return 1;
      },
      &loader);
  return loader;
}

}  // namespace

// Wrapping dlopen would be simpler, but would lose the RUNPATH of its caller.
bool is_inside_loader() {
  const auto outside = Strand::step_outside();
  static const Image loader = find_loader();
  std::array<void*, 64> frames{};
  const int count = backtrace(frames.data(), frames.size());
  return std::any_of(frames.begin(), frames.begin() + count, [](void* frame) {
    const auto address = reinterpret_cast<uintptr_t>(frame);
    return address >= loader.start && address < loader.end;
  });
}

}  // namespace rehearse
