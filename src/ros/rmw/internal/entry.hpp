#pragma once

// rmw_rehearse is not a library that rmw_implementation loads: the test's executable defines the
// rmw functions itself. They serve the sim world while there is one, and otherwise call the
// definitions that they hide. So RMW_IMPLEMENTATION cannot send a sim scenario to DDS, and a
// program can mix worlds with plain tests.

#include <dlfcn.h>
#include <unistd.h>

#include <atomic>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>

#include <rmw/rmw.h>

#include "rehearse/distribution/internal/rmw.hpp"
#include "rehearse/kernel/strand.hpp"
#include "rehearse/live/network.hpp"

namespace rehearse::rmw {

inline constexpr const char* identifier = "rmw_rehearse";

/// Whether the rmw functions serve the sim world.
inline constinit bool is_serving = false;

/// How often the calling thread has called rmw_publish, of either rmw.
inline constinit thread_local uint64_t publishes_of_this_thread = 0;

/// Whether the calling thread is in an `rcl_wait` with no timeout, as in an executor's `spin`. rcl
/// gives the rmw a timeout all the same if there are timers.
inline constinit thread_local bool is_in_endless_wait = false;

/// Leaves a function with an error.
struct Refusal {
  rmw_ret_t code;
  std::string text;
};

inline void require(bool condition, const char* complaint) {
  if (!condition) throw Refusal{RMW_RET_INVALID_ARGUMENT, complaint};
}

/// `what` must not be null.
template <class T>
T& given(T* pointer, const char* what) {
  if (pointer == nullptr) throw Refusal{RMW_RET_INVALID_ARGUMENT, std::string(what) + " is null"};
  return *pointer;
}

/// `what` must not be null, and must be of this rmw.
template <class Handle>
Handle& ours(Handle* handle, const char* what) {
  if (given(handle, what).implementation_identifier != identifier) {
    throw Refusal{RMW_RET_INCORRECT_RMW_IMPLEMENTATION, std::string(what) + " is of another rmw"};
  }
  return *handle;
}

/// Passes on the error of a helper of the rmw package, which has set the message.
inline void pass_on(rmw_ret_t result) {
  if (result != RMW_RET_OK) throw Refusal{result, ""};
}

/// Serves a function that the sim world does not support.
inline constexpr auto refuse = [](auto... /*arguments*/) -> void {
  throw Refusal{RMW_RET_UNSUPPORTED, "rmw_rehearse does not support this"};
};

/// Sets rmw's error message from the exception being handled, and returns its code.
rmw_ret_t explain_exception();

template <class R, class... Parameters>
struct Signature {
  using Result = R;
  using Function = R(Parameters...);
  template <size_t Index>
  using Parameter = std::tuple_element_t<Index, std::tuple<Parameters...>>;
};

template <class R, class... Parameters>
Signature<R, Parameters...> signature_of(R (*function)(Parameters...));

/// The identifier of the rmw that ROS 2 chose, once that has been used.
inline constinit std::atomic<const char*> other_identifier = nullptr;

/// rclcpp's default context keeps handles of one rmw until it is initialized with the next, so a
/// handle is always finished by the rmw that made it.
template <class... Arguments>
bool is_for_us(std::string_view name, [[maybe_unused]] Arguments... arguments) {
  if constexpr (sizeof...(Arguments) == 1 &&
                (requires { arguments->implementation_identifier; } && ...)) {
    const auto* handle = (arguments, ...);
    const char* maker = handle != nullptr ? handle->implementation_identifier : nullptr;
    if (maker != nullptr && (name.ends_with("_fini") || name.starts_with("rmw_destroy_"))) {
      if (maker == identifier) return true;
      if (!is_serving) other_identifier = maker;
      if (maker == other_identifier) return false;
    }
  }
  return is_serving;
}

/// `Serve` throws to fail. If it returns nothing, the result is RMW_RET_OK.
template <class Function, auto Serve, class... Arguments>
auto enter(std::atomic<Function*>& hidden, const char* name, Arguments... arguments) {
  using Result = std::invoke_result_t<Function, Arguments...>;
  if (std::string_view(name) == "rmw_publish") ++publishes_of_this_thread;
  if (!is_for_us(name, arguments...)) {
    if (hidden == nullptr) {
      hidden = reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
      if (std::string_view(name) == "rmw_create_node") middleware_process = getpid();
    }
    return hidden.load()(arguments...);
  }
  // Nothing in this rmw is locked, so no thread may be paused inside it.
  const Strand::Shield shield(Strand::current());
  try {
    if constexpr (std::is_void_v<decltype(Serve(arguments...))>) {
      Serve(arguments...);
      return Result{RMW_RET_OK};
    } else {
      return Result{Serve(arguments...)};
    }
  } catch (...) {
    [[maybe_unused]] const rmw_ret_t code = explain_exception();
    if constexpr (std::is_same_v<Result, rmw_ret_t>) {
      return code;
    } else {
      return Result{};
    }
  }
}

}  // namespace rehearse::rmw

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define REHEARSE_EACH_0(X, name)
#define REHEARSE_EACH_1(X, name) X(name, 0)
#define REHEARSE_EACH_2(X, name) REHEARSE_EACH_1(X, name), X(name, 1)
#define REHEARSE_EACH_3(X, name) REHEARSE_EACH_2(X, name), X(name, 2)
#define REHEARSE_EACH_4(X, name) REHEARSE_EACH_3(X, name), X(name, 3)
#define REHEARSE_EACH_5(X, name) REHEARSE_EACH_4(X, name), X(name, 4)
#define REHEARSE_EACH_6(X, name) REHEARSE_EACH_5(X, name), X(name, 5)
#define REHEARSE_EACH_7(X, name) REHEARSE_EACH_6(X, name), X(name, 6)
#define REHEARSE_SIGNATURE(name) decltype(::rehearse::rmw::signature_of(name))
#define REHEARSE_PARAMETER(name, index) REHEARSE_SIGNATURE(name)::Parameter<index> argument_##index
#define REHEARSE_ARGUMENT(name, index) argument_##index
#define REHEARSE_COMMA_BEFORE(...) __VA_OPT__(, ) __VA_ARGS__

/// Defines `name`, a function of rmw with `count` parameters, to be served by
/// rehearse::rmw::`serve`.
#define REHEARSE_RMW_AS(name, count, serve)                                                    \
  extern "C" REHEARSE_SIGNATURE(name)::Result name(                                            \
      REHEARSE_EACH_##count(REHEARSE_PARAMETER, name)) {                                       \
    static constinit std::atomic<REHEARSE_SIGNATURE(name)::Function*> hidden = nullptr;        \
    return ::rehearse::rmw::enter<REHEARSE_SIGNATURE(name)::Function, ::rehearse::rmw::serve>( \
        hidden, #name REHEARSE_COMMA_BEFORE(REHEARSE_EACH_##count(REHEARSE_ARGUMENT, name)));  \
  }

/// The same, where rmw_`name` is served by a function called `name`.
#define REHEARSE_RMW(name, count) REHEARSE_RMW_AS(rmw_##name, count, name)
// NOLINTEND(bugprone-macro-parentheses)
