#pragma once

#include <concepts>
#include <coroutine>
#include <exception>
#include <memory>
#include <utility>

namespace rehearse {

template <class T = void>
class Task;

namespace detail {

/// The base of what a worker hands out to be awaited.
struct WorkerAwaiter {};

/// A coroutine, and through it those that it is awaiting.
///
/// It does not use handles, since GCC 12.2 breaks them for a coroutine that awaits in a condition
/// and has no variable of its own (GCC bug 106188). That is the commonest form of a worker.
class Coroutine {
 public:
  /// Resumes the innermost, and then each whose callee has finished.
  void step();
  void destroy();
  [[nodiscard]] bool is_done() const { return is_done_; }

  /// Starts `callee`. Returns whether that has suspended, and so this must too. Throws UsageError
  /// if it has been awaited before.
  bool call(Coroutine& callee);

  auto initial_suspend() {
    struct NoteFrame : std::suspend_always {
      void await_suspend(std::coroutine_handle<> self) const noexcept { *frame = self.address(); }
      void** frame;
    };
    return NoteFrame{{}, &frame_};
  }
  std::suspend_always final_suspend() noexcept {
    is_done_ = true;
    return {};
  }
  void unhandled_exception() { exception_ = std::current_exception(); }

  void rethrow() const {
    if (exception_) std::rethrow_exception(exception_);
  }

 protected:
  void note_header(void* header) { header_ = header; }

 private:
  /// Where the frame begins, and where its two functions are. They differ only under that bug.
  void* frame_ = nullptr;
  void* header_ = nullptr;
  Coroutine* callee_ = nullptr;
  std::exception_ptr exception_;
  bool is_done_ = false;
};

template <class T>
struct Returned {
  void return_value(T returned) { value = std::make_unique<T>(std::move(returned)); }
  T take() { return std::move(*value); }
  /// Not in place, since a wide alignment would part the promise from the header.
  std::unique_ptr<T> value;
};

template <>
struct Returned<void> {
  void return_void() {}
  void take() {}
};

template <class T>
struct Promise;

template <class T>
struct TaskAwaiter {
  [[nodiscard]] bool await_ready() const { return false; }
  bool await_suspend(std::coroutine_handle<> /*caller*/) { return caller->call(*callee); }
  T await_resume() {
    callee->rethrow();
    return callee->take();
  }

  Coroutine* caller;
  Promise<T>* callee;
};

template <class T>
struct Promise : Coroutine, Returned<T> {
  Task<T> get_return_object() {
    note_header(std::coroutine_handle<Promise>::from_promise(*this).address());
    return Task<T>(*this);
  }

  template <class Awaiter>
  Awaiter await_transform(Awaiter awaiter) {
    static_assert(
        std::derived_from<Awaiter, WorkerAwaiter>,
        "A worker can await only a Task, and what its Worker returns. Anything else would "
        "resume it behind the supervisor's back");
    return awaiter;
  }
  template <class Other>
  TaskAwaiter<Other> await_transform(Task<Other>&& task) {
    return {this, &task.promise()};
  }
};

}  // namespace detail

/// What a worker's coroutine returns, and any helper that it awaits. It starts when it is awaited.
template <class T>
class [[nodiscard]] Task {
 public:
  using promise_type = detail::Promise<T>;
  using Result = T;

  explicit Task(promise_type& promise) : promise_(&promise) {}
  Task(Task&& other) noexcept : promise_(std::exchange(other.promise_, nullptr)) {}
  Task& operator=(Task&&) = delete;
  ~Task() {
    if (promise_ != nullptr) promise_->destroy();
  }

  /// For Rehearse itself.
  [[nodiscard]] promise_type& promise() const { return *promise_; }

 private:
  promise_type* promise_;
};

}  // namespace rehearse
