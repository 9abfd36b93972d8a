// Starting, joining and detaching threads.

#include <algorithm>
#include <list>
#include <memory>
#include <string>

#include "rehearse/threads/capture.hpp"
#include "rehearse/threads/internal/captive.hpp"
#include "rehearse/threads/internal/libc.hpp"
#include "rehearse/threads/openmp.hpp"

namespace rehearse::threads {
namespace {

using Routine = void* (*)(void*);

/// Its real thread is always joinable, and is ended by whoever has the turn.
struct CapturedThread {
  std::shared_ptr<Strand> strand;
  Routine routine;
  void* argument;
  bool is_detached;
  pthread_t id = {};
  bool has_run_destructors = false;
};

std::list<CapturedThread>& captured_threads() {
  static auto& all = *new std::list<CapturedThread>;
  return all;
}

CapturedThread* find_thread(pthread_t id) {
  if (captive() == nullptr) return nullptr;
  const auto found = std::ranges::find(captured_threads(), id, &CapturedThread::id);
  return found == captured_threads().end() ? nullptr : &*found;
}

/// The destructors of thread-locals run after the routine has returned, and need the turn too. A
/// key's destructor runs after those of C++, and again after the other keys' if it sets itself.
pthread_key_t exit_key() {
  static const pthread_key_t key = [] {
    pthread_key_t made = 0;
    pthread_key_create(&made, [](void* data) {
      auto& thread = *static_cast<CapturedThread*>(data);
      if (!std::exchange(thread.has_run_destructors, true)) {
        pthread_setspecific(exit_key(), data);
        return;
      }
      wake(&thread);
      thread.strand->leave();
    });
    return made;
  }();
  return key;
}

void* run_captured(void* data) {
  auto& thread = *static_cast<CapturedThread*>(data);
  thread.strand->enter();
  pthread_setspecific(exit_key(), data);
  set_openmp_team_size(reinterpret_cast<void*>(thread.routine));
  return thread.routine(thread.argument);
}

int reap(CapturedThread& thread, void** result) {
  const auto outside = Strand::step_outside();
  thread.strand->release();
  const int error = libc().pthread_join(thread.id, result);
  thread.strand->scheduler().remove_strand(*thread.strand);
  captured_threads().remove_if([&](const CapturedThread& other) { return &other == &thread; });
  return error;
}

void reap_detached() {
  for (auto next = captured_threads().begin(); next != captured_threads().end();) {
    CapturedThread& thread = *next++;
    if (thread.is_detached && thread.strand->is_finished()) reap(thread, nullptr);
  }
}

int start_captured(Scheduler& scheduler, pthread_t* id, const pthread_attr_t* given,
                   Routine routine, void* argument) {
  reap_detached();
  exit_key();
  // Only one thread runs, so its own stack's size is all that matters of the attributes.
  int state = PTHREAD_CREATE_JOINABLE;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  if (given != nullptr) {
    size_t size = 0;
    pthread_attr_getdetachstate(given, &state);
    pthread_attr_getstacksize(given, &size);
    pthread_attr_setstacksize(&attributes, size);
  }
  CapturedThread& thread = captured_threads().emplace_back(CapturedThread{
      scheduler.add_strand(StrandKind::Thread,
                           Scheduler::current_owner() != nullptr ? *Scheduler::current_owner()
                                                                 : scheduler.root_owner(),
                           "thread " + std::to_string(++started_threads)),
      routine, argument, state == PTHREAD_CREATE_DETACHED});
  int error = 0;
  {
    const auto outside = Strand::step_outside();
    error = libc().pthread_create(&thread.id, &attributes, run_captured, &thread);
  }
  count_as_single_threaded();
  pthread_attr_destroy(&attributes);
  if (error != 0) scheduler.give_up("the system refused to start another thread");
  *id = thread.id;
  return 0;
}

/// In real time a thread runs free, but still belongs to whoever started it.
int start_owned(pthread_t* id, const pthread_attr_t* attributes, Routine routine, void* argument) {
  struct Start {
    const Owner* owner;
    Routine routine;
    void* argument;
  };
  const Routine run = [](void* data) {
    const Start start = *std::unique_ptr<Start>(static_cast<Start*>(data));
    const auto owned = Scheduler::act_as(start.owner);
    return start.routine(start.argument);
  };
  auto* start = new Start{Scheduler::current_owner(), routine, argument};
  const int error = libc().pthread_create(id, attributes, run, start);
  if (error != 0) delete start;
  return error;
}

int join(CapturedThread& thread, void** result, Duration deadline) {
  if (thread.strand.get() == captive()) return EDEADLK;
  const int error =
      acquire(*captive(), &thread, {.what = "the end of a thread", .holder = &thread.strand->tid()},
              deadline, [&] { return thread.strand->is_finished() ? 0 : EBUSY; });
  return error != 0 ? error : reap(thread, result);
}

}  // namespace
}  // namespace rehearse::threads

void rehearse::disown_thread(pthread_t id) {
  if (const threads::CapturedThread* thread = threads::find_thread(id)) thread->strand->disown();
}

using namespace rehearse;
using namespace rehearse::threads;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved ones.
extern "C" {

int pthread_create(pthread_t* id, const pthread_attr_t* attributes, Routine routine,
                   void* argument) noexcept {
  if (Strand* self = captive()) {
    const int error = start_captured(self->scheduler(), id, attributes, routine, argument);
    sync_point("goes on from starting a thread");
    return error;
  }
  if (Scheduler::current_owner() != nullptr) return start_owned(id, attributes, routine, argument);
  return libc().pthread_create(id, attributes, routine, argument);
}

int pthread_detach(pthread_t id) noexcept {
  CapturedThread* thread = find_thread(id);
  if (thread == nullptr) return libc().pthread_detach(id);
  thread->is_detached = true;
  return 0;
}

int pthread_join(pthread_t id, void** result) {
  CapturedThread* thread = find_thread(id);
  return thread == nullptr ? libc().pthread_join(id, result) : join(*thread, result, forever);
}

int pthread_tryjoin_np(pthread_t id, void** result) noexcept {
  CapturedThread* thread = find_thread(id);
  if (thread == nullptr) return libc().pthread_tryjoin_np(id, result);
  return join(*thread, result, {}) == 0 ? 0 : EBUSY;
}

int pthread_timedjoin_np(pthread_t id, void** result, const timespec* time) {
  if (find_thread(id) == nullptr) return libc().pthread_timedjoin_np(id, result, time);
  return pthread_clockjoin_np(id, result, CLOCK_REALTIME, time);
}

int pthread_clockjoin_np(pthread_t id, void** result, clockid_t clock, const timespec* time) {
  CapturedThread* thread = find_thread(id);
  if (thread == nullptr) return libc().pthread_clockjoin_np(id, result, clock, time);
  return join(*thread, result, deadline_of(*captive(), clock, time));
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
