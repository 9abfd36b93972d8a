// `new`, `malloc` and their relatives. They are weak, so that a program's own replacements win.

#include <dlfcn.h>
#include <malloc.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <new>

#include "rehearse/threads/heap/internal/arena.hpp"

// AddressSanitizer calls malloc before instrumented code can run.
#ifndef __has_feature
#define __has_feature(name) \
  0  // NOLINT(bugprone-reserved-identifier): GCC has it only from version 14.
#endif
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)

bool rehearse::threads::can_use_fixed_heap() { return false; }
void rehearse::threads::use_fixed_heap() {}

#else

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming): the sanitizers' name.
extern "C" [[gnu::weak]] void __sanitizer_set_report_path(const char* path);
extern "C" void rehearse_free(void* pointer) noexcept;

namespace rehearse::threads {
namespace {

constinit CallSites call_sites;

/// The definitions that ours hide: libc's, another allocator's or a sanitizer's. A call from a
/// noexcept function is a tail call only if it cannot throw.
struct NextAllocator {
  void* (*malloc)(size_t) noexcept;
  void* (*calloc)(size_t, size_t) noexcept;
  void* (*realloc)(void*, size_t) noexcept;
  void* (*memalign)(size_t, size_t) noexcept;
  size_t (*usable_size)(void*) noexcept;
  void (*free)(void*) noexcept;
};

template <class Function>
void look_up(Function*& function, const char* name) {
  function = reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

/// The first call comes before there are threads. `libc()` will not do, since it may allocate.
const NextAllocator& next_allocator() {
  static constinit NextAllocator next{};
  if (next.free == nullptr) [[unlikely]] {
    look_up(next.malloc, "malloc");
    look_up(next.calloc, "calloc");
    look_up(next.realloc, "realloc");
    look_up(next.memalign, "memalign");
    look_up(next.usable_size, "malloc_usable_size");
    look_up(next.free, "free");
  }
  return next;
}

/// The same for an operator.
template <class Function>
Function* next_operator(const char* mangled_name) {
  static constinit std::atomic<Function*> next = nullptr;
  if (next == nullptr) next = reinterpret_cast<Function*>(dlsym(RTLD_NEXT, mangled_name));
  return next;
}

using Placement = CallSites::Placement;

/// A larger block gets pages of its own.
constexpr size_t largest_shared_block = SmallHeap::largest_block / 2;

/// Where to allocate. Callers pass a request for libc on with a tail call, since a sanitizer looks
/// at who called it: LeakSanitizer, for one, ignores what the loader allocates.
Placement place(const Arena& arena, size_t bytes, void* caller) {
  if (!arena.is_enabled || captive() == nullptr) return Placement::Libc;
  return call_sites.place(caller, bytes);
}

/// Nearly every allocation ends here, in code that calls nothing. Returns null if this one cannot.
[[gnu::always_inline]] inline void* try_reuse(Arena& arena, size_t bytes, void* caller) {
  if (bytes > largest_shared_block || captive() == nullptr) return nullptr;
  const unsigned size_class = size_class_for(bytes);
  if (!arena.small.can_reuse(size_class, false) ||
      !call_sites.try_place_lightly(caller, size_class))
    return nullptr;
  return arena.small.reuse(size_class, false);
}

/// Returns null if there is no memory.
void* allocate(Arena& arena, Placement placement, size_t bytes, size_t alignment = block_alignment,
               bool must_be_zero = false) {
  void* block = nullptr;
  if (placement == Placement::OwnPage || std::max(bytes, alignment) > largest_shared_block) {
    fail_if_poison(bytes);
    block = arena.pages.allocate(bytes, alignment, must_be_zero);
  } else {
    const bool is_checked_fully = placement == Placement::CheckedFully;
    block = alignment > block_alignment
                ? arena.small.allocate_aligned(bytes, alignment, is_checked_fully)
                : arena.small.allocate(bytes, is_checked_fully);
    if (must_be_zero && block != nullptr) std::memset(block, 0, bytes);
  }
  if (block == nullptr) errno = ENOMEM;
  return block;
}

/// The same shortcut for freeing. Returns false if it does not apply.
[[gnu::always_inline]] inline bool try_free_small(Arena& arena, void* pointer, void* caller) {
  if (!arena.small.contains(pointer) || captive() == nullptr) return false;
  arena.small.free(pointer, caller);
  return true;
}

/// Returns false if `pointer` is not from the fixed heap.
bool deallocate(void* pointer, void* caller) {
  Arena* arena = arena_of(pointer);
  if (arena == nullptr) {
    if (SmallHeap::decode_poison(address_of(pointer)) != 0) fail_if_poison(address_of(pointer));
    return false;
  }
  // A thread that is not captured may be running at any time, and must not change the heap.
  if (captive() != nullptr && !try_free_small(*arena, pointer, caller))
    arena->pages.free(pointer, caller);
  return true;
}

void* allocate_unaligned(size_t bytes, void* caller) noexcept {
  if (void* block = try_reuse(arena_for_malloc, bytes, caller)) return block;
  const Placement placement = place(arena_for_malloc, bytes, caller);
  if (placement == Placement::Libc) return next_allocator().malloc(bytes);
  return allocate(arena_for_malloc, placement, bytes);
}

void* allocate_aligned(size_t alignment, size_t bytes, void* caller) noexcept {
  const Placement placement = place(arena_for_malloc, bytes, caller);
  if (placement == Placement::Libc || alignment > PageHeap::capacity)
    return next_allocator().memalign(alignment, bytes);
  return allocate(arena_for_malloc, placement, bytes, std::bit_ceil(alignment));
}

[[gnu::noinline]] void* allocate_object(size_t bytes, void* caller) {
  const Placement placement = place(arena_for_new, bytes, caller);
  if (placement == Placement::Libc) return next_operator<void*(size_t)>("_Znwm")(bytes);
  for (;;) {
    if (void* block = allocate(arena_for_new, placement, bytes)) return block;
    if (std::get_new_handler() == nullptr) throw std::bad_alloc();
    std::get_new_handler()();
  }
}

/// `size` is the block's, or nothing.
template <class... Size>
[[gnu::noinline]] void delete_object(void* caller, void* pointer, Size... size) noexcept {
  if (deallocate(pointer, caller)) return;
  next_operator<void(void*, Size...) noexcept>(sizeof...(Size) == 0 ? "_ZdlPv" : "_ZdlPvm")(
      pointer, size...);
}

}  // namespace

bool can_use_fixed_heap() { return __sanitizer_set_report_path == nullptr; }

void use_fixed_heap() {
  if (captive() == nullptr || !can_use_fixed_heap()) return;
  arena_for_new.is_enabled = true;
  // A program's own `free` would not know our blocks. The compiler must not assume which this is.
  void (*const volatile linked_free)(void*) = ::free;
  arena_for_malloc.is_enabled = linked_free == rehearse_free;
}

}  // namespace rehearse::threads

using namespace rehearse::threads;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved ones.
extern "C" {

[[gnu::weak]] void* malloc(size_t bytes) noexcept {
  return allocate_unaligned(bytes, __builtin_return_address(0));
}

[[gnu::weak]] void* calloc(size_t count, size_t size) noexcept {
  const Placement placement = place(arena_for_malloc, count * size, __builtin_return_address(0));
  const bool overflows = size != 0 && count > SIZE_MAX / size;
  if (placement == Placement::Libc || overflows) return next_allocator().calloc(count, size);
  return allocate(arena_for_malloc, placement, count * size, block_alignment, true);
}

[[gnu::weak]] void* realloc(void* pointer, size_t bytes) noexcept {
  void* const caller = __builtin_return_address(0);
  if (pointer == nullptr) return allocate_unaligned(bytes, caller);
  const Arena* arena = arena_of(pointer);
  if (arena == nullptr) return next_allocator().realloc(pointer, bytes);
  const size_t size = arena->usable_size(pointer);
  if (bytes <= size && bytes > size / 2) return pointer;
  void* moved = nullptr;
  if (bytes > 0) {
    moved = allocate_unaligned(bytes, caller);
    if (moved == nullptr) return nullptr;
    std::memcpy(moved, pointer, std::min(bytes, size));
  }
  deallocate(pointer, caller);
  return moved;
}

[[gnu::weak]] void* memalign(size_t alignment, size_t bytes) noexcept {
  return allocate_aligned(alignment, bytes, __builtin_return_address(0));
}

[[gnu::weak]] void* aligned_alloc(size_t alignment, size_t bytes) noexcept {
  return allocate_aligned(alignment, bytes, __builtin_return_address(0));
}

[[gnu::weak]] int posix_memalign(void** pointer, size_t alignment, size_t bytes) noexcept {
  if (!std::has_single_bit(alignment) || alignment < sizeof(void*)) return EINVAL;
  void* block = allocate_aligned(alignment, bytes, __builtin_return_address(0));
  if (block == nullptr) return ENOMEM;
  *pointer = block;
  return 0;
}

[[gnu::weak]] size_t malloc_usable_size(void* pointer) noexcept {
  const Arena* arena = arena_of(pointer);
  return arena != nullptr ? arena->usable_size(pointer) : next_allocator().usable_size(pointer);
}

void rehearse_free(void* pointer) noexcept {
  if (!deallocate(pointer, __builtin_return_address(0))) next_allocator().free(pointer);
}

[[gnu::weak, gnu::alias("rehearse_free")]] void free(void* pointer) noexcept;

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

// libstdc++'s other forms of the operators call these, or aligned_alloc and free.

[[gnu::weak]] void* operator new(size_t bytes) {
  void* const caller = __builtin_return_address(0);
  void* block = try_reuse(arena_for_new, bytes, caller);
  return block != nullptr ? block : allocate_object(bytes, caller);
}

[[gnu::weak]] void operator delete(void* pointer) noexcept {
  void* const caller = __builtin_return_address(0);
  if (!try_free_small(arena_for_new, pointer, caller)) delete_object(caller, pointer);
}

[[gnu::weak]] void operator delete(void* pointer, size_t bytes) noexcept {
  void* const caller = __builtin_return_address(0);
  if (!try_free_small(arena_for_new, pointer, caller)) delete_object(caller, pointer, bytes);
}

#endif
