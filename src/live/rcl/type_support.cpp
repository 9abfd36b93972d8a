#include "rehearse/live/rcl/type_support.hpp"

#include <dlfcn.h>

#include <fmt/format.h>

#include "rehearse/kernel/error.hpp"
#include "rehearse/kernel/text.hpp"

namespace rehearse {

const rosidl_message_type_support_t* load_type_support(const std::string& support,
                                                       const std::string& name) {
  const std::string file = fmt::format("lib{}__{}.so", name.substr(0, name.find('/')), support);
  void* library = dlopen(file.c_str(), RTLD_LAZY);
  const std::string function =
      fmt::format("{}__get_message_type_support_handle__{}", support, replace_all(name, "/", "__"));
  void* symbol = library != nullptr ? dlsym(library, function.c_str()) : nullptr;
  if (symbol == nullptr)
    throw UsageError(fmt::format("{}. Has its workspace been sourced?", dlerror()));
  return reinterpret_cast<const rosidl_message_type_support_t* (*)()>(symbol)();
}

}  // namespace rehearse
