#include "rehearse/supervisor/task.hpp"

#include "rehearse/kernel/error.hpp"

namespace rehearse::detail {
namespace {

/// How GCC and Clang both begin a coroutine's frame.
struct FrameHeader {
  void (*resume)(void* frame);
  void (*destroy)(void* frame);
};

}  // namespace

void Coroutine::step() {
  if (callee_ != nullptr) {
    callee_->step();
    if (!callee_->is_done_) return;
    callee_ = nullptr;
  }
  if (header_ == frame_) return std::coroutine_handle<>::from_address(frame_).resume();
  static_cast<FrameHeader*>(header_)->resume(frame_);
}

bool Coroutine::call(Coroutine& callee) {
  if (callee.is_done_) throw UsageError("a Task was awaited a second time");
  callee.step();
  callee_ = callee.is_done_ ? nullptr : &callee;
  return callee_ != nullptr;
}

void Coroutine::destroy() {
  if (header_ == frame_) return std::coroutine_handle<>::from_address(frame_).destroy();
  static_cast<FrameHeader*>(header_)->destroy(frame_);
}

}  // namespace rehearse::detail
