#include "rehearse/kernel/loader.hpp"

#include <link.h>
#include <sys/auxv.h>
#include <unwind.h>

#include <algorithm>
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
  struct Walk {
    int frames_left = 64;
    bool has_found = false;
  } walk;
  _Unwind_Backtrace(
      [](_Unwind_Context* frame, void* data) {
        auto& [frames_left, has_found] = *static_cast<Walk*>(data);
        has_found = _Unwind_GetIP(frame) >= loader.start && _Unwind_GetIP(frame) < loader.end;
        return has_found || --frames_left == 0 ? _URC_END_OF_STACK : _URC_NO_REASON;
      },
      &walk);
  return walk.has_found;
}

}  // namespace rehearse
