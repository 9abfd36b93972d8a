#include "rehearse/kernel/error.hpp"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>
#include <typeinfo>

namespace rehearse {

std::string demangle(const char* name) {
  const std::unique_ptr<char, void (*)(void*)> text(
      abi::__cxa_demangle(name, nullptr, nullptr, nullptr), std::free);
  return text ? text.get() : name;
}

std::string describe_current_exception() {
  try {
    throw;
  } catch (const UsageError& error) {
    return error.what();
  } catch (const std::exception& error) {
    return "threw " + demangle(typeid(error).name()) + ": " + error.what();
  } catch (...) {
    return "threw a value of type " + demangle(abi::__cxa_current_exception_type()->name());
  }
}

}  // namespace rehearse
