#pragma once

#include <stdexcept>
#include <string>

namespace rehearse {

/// The caller's mistake: an invalid name, an unknown field, a negative timeout. The message says
/// what to change. A broken invariant of Rehearse's own is a `std::logic_error` instead.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Unwinds user code after a failure that is already on record. It is not a `std::exception`, so
/// that ordinary handlers let it pass.
struct RunEnded {};

/// The type and message of the exception being handled. Call it only inside a `catch`.
std::string describe_current_exception();

/// The name of a C++ type as source code writes it, from `typeid(T).name()`.
std::string demangle(const char* name);

}  // namespace rehearse
