#include "rehearse/schema/library.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <sstream>

#include <fmt/format.h>

#include "rehearse/kernel/error.hpp"
#include "rehearse/kernel/posix.hpp"
#include "rehearse/schema/internal/definitions.hpp"

#ifndef REHEARSE_ROS
#include <standard_messages.hpp>
#endif

namespace rehearse {
namespace {

namespace fs = std::filesystem;

constexpr std::array interface_extensions{".msg", ".srv", ".action", ".idl"};

/// Without ROS 2 no files are installed, so the standard types that Rehearse has count as used.
void use_standard_types() {
#ifndef REHEARSE_ROS
  []<class... T>(std::type_identity<std::tuple<T...>> /*list*/) {
    (type_of<T>(), ...);
  }(std::type_identity<StandardMessages>());
#endif
}

/// Empty if it is not installed.
std::string installed_file(const std::string& interface) {
  std::istringstream prefixes(environment("AMENT_PREFIX_PATH").value_or(""));
  for (std::string prefix; std::getline(prefixes, prefix, ':');) {
    for (const char* extension : interface_extensions) {
      std::string path = fmt::format("{}/share/{}{}", prefix, interface, extension);
      if (std::error_code ignored; fs::is_regular_file(path, ignored)) return path;
    }
  }
  return "";
}

void parse_file(const std::string& path, const std::string& interface, Definitions& definitions) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw SchemaError(path + " cannot be read");
  std::ostringstream text;
  text << file.rdbuf();
  try {
    if (text.view().find('\0') != std::string_view::npos) throw SchemaError("it is not UTF-8");
    if (path.ends_with(".idl")) return parse_idl(text.view(), definitions);
    parse_msg(text.view(), interface, definitions);
  } catch (const SchemaError& error) {
    throw SchemaError(fmt::format("{}: {}", path, error.what()));
  }
}

}  // namespace

TypeLibrary::TypeLibrary(const std::vector<std::string>& folders) {
  use_standard_types();
  for (const std::string& folder : folders) {
    if (!fs::is_directory(folder)) {
      throw UsageError(fmt::format("\"{}\" is not a folder of .msg files", folder));
    }
    const fs::path root = fs::canonical(folder);
    std::vector<fs::path> paths;
    for (const fs::path& path :
         fs::recursive_directory_iterator(root, fs::directory_options::skip_permission_denied)) {
      if (std::ranges::count(interface_extensions, path.extension()) > 0) paths.push_back(path);
    }
    std::ranges::sort(paths);
    for (const fs::path& path : paths) {
      const fs::path kind = path.parent_path();
      files_.emplace(kind.parent_path().filename() / kind.filename() / path.stem(), path);
      const bool is_in_kind = "." + kind.filename().string() == path.extension();
      if (kind == root || (is_in_kind && kind.parent_path() == root)) {
        files_.emplace(path.stem(), path);
      }
    }
  }
}

const MessageType& TypeLibrary::get(const std::string& name) const {
  const auto own_file = [this](const std::string& key) {
    return files_.contains(key) ? files_.at(key) : "";
  };
  Definitions definitions;
  const auto lookup = [&](const std::string& wanted) -> const MessageType* {
    const std::string interface = interface_of(wanted);
    std::string path = own_file(interface);
    if (path.empty()) {
      if (const MessageType* compiled = MessageType::find_compiled(wanted)) return compiled;
      path = installed_file(interface);
    }
    if (path.empty()) path = own_file(fs::path(interface).filename());
    if (!path.empty()) parse_file(path, interface, definitions);
    return nullptr;
  };
  return TypeBuilder(definitions, lookup).build(full_type_name(name));
}

const MessageType* TypeLibrary::find(const std::string& name) const try {
  return &get(name);
} catch (const SchemaError&) {
  return nullptr;
}

}  // namespace rehearse
