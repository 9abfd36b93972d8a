#include "rehearse/threads/heap.hpp"

#include <dlfcn.h>
#include <sys/mman.h>

#include <array>
#include <cstddef>
#include <new>

#include "rehearse/threads/internal/captive.hpp"

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming): the sanitizers' name.
extern "C" [[gnu::weak]] void __sanitizer_set_report_path(const char* path);

namespace rehearse::threads {
namespace {

/// Free in the address space of every 64-bit Linux, the smallest of which is 512 GiB.
constexpr uintptr_t heap_start = uintptr_t{64} << 30;
constexpr size_t heap_size = size_t{16} << 30;
constexpr size_t grain = __STDCPP_DEFAULT_NEW_ALIGNMENT__;
constexpr size_t largest_object = 4096;

/// Comes before each object.
struct alignas(grain) Block {
  size_t grains;
  Block* next_free;
};

// Captured threads run one at a time, so none of this needs a lock.
std::byte* heap = nullptr;
size_t used = 0;
std::array<Block*, (largest_object / grain) + 1> free_blocks{};

void* allocate(size_t size) {
  if (heap == nullptr || size > largest_object || captive() == nullptr) return nullptr;
  const size_t grains = (size + grain - 1) / grain;
  Block* block = free_blocks[grains];
  if (block != nullptr) {
    free_blocks[grains] = block->next_free;
  } else if (const size_t bytes = sizeof(Block) + (std::max<size_t>(grains, 1) * grain);
             used + bytes <= heap_size) {
    block = new (heap + std::exchange(used, used + bytes)) Block{grains, nullptr};
  } else {
    return nullptr;
  }
  return block + 1;
}

/// Returns false if `object` is not from this heap.
bool give_back(void* object) {
  const uintptr_t offset = reinterpret_cast<uintptr_t>(object) - reinterpret_cast<uintptr_t>(heap);
  if (heap == nullptr || offset >= heap_size) return false;
  // A thread that is ending may be doing so at any time, and must not touch the lists.
  if (captive() == nullptr) return true;
  Block* block = static_cast<Block*>(object) - 1;
  block->next_free = std::exchange(free_blocks[block->grains], block);
  return true;
}

/// The definition that ours hides: libstdc++'s, another allocator's or a sanitizer's.
template <class Function>
Function* next_definition(const char* mangled_name) {
  static constinit std::atomic<Function*> next = nullptr;
  if (next == nullptr) next = reinterpret_cast<Function*>(dlsym(RTLD_NEXT, mangled_name));
  return next;
}

}  // namespace

void use_fixed_heap() {
  if (captive() != nullptr && heap == nullptr && __sanitizer_set_report_path == nullptr) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): a fixed address is the point.
    void* memory = mmap(reinterpret_cast<void*>(heap_start), heap_size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory != MAP_FAILED) heap = static_cast<std::byte*>(memory);
  }
}

}  // namespace rehearse::threads

// These are weak, so a program's own replacements win. libstdc++'s other forms call them.

using rehearse::threads::give_back;
using rehearse::threads::next_definition;

[[gnu::weak]] void* operator new(size_t size) {
  void* object = rehearse::threads::allocate(size);
  return object != nullptr ? object : next_definition<void*(size_t)>("_Znwm")(size);
}

[[gnu::weak]] void operator delete(void* object) noexcept {
  if (!give_back(object)) next_definition<void(void*)>("_ZdlPv")(object);
}

[[gnu::weak]] void operator delete(void* object, size_t size) noexcept {
  if (!give_back(object)) next_definition<void(void*, size_t)>("_ZdlPvm")(object, size);
}
