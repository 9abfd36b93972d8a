// A position-independent executable is a shared library but for one flag, and does not export its
// main(). So a copy without the flag is loaded, and its entry point is made to hand main() over.

#include <dlfcn.h>
#include <elf.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <csetjmp>
#include <filesystem>
#include <fstream>
#include <span>
#include <sstream>

#include <fmt/format.h>

#include "rehearse/distribution/internal/ament_index.hpp"
#include "rehearse/kernel/error.hpp"
#include "rehearse/kernel/posix.hpp"
#include "rehearse/ros/internal/loading.hpp"

namespace rehearse::ros {
namespace {

/// The bytes of an ELF file. Every read is checked against their size.
class Image {
 public:
  explicit Image(const std::string& path) : bytes_(std::filesystem::file_size(path), '\0') {
    std::ifstream(path, std::ios::binary).read(bytes_.data(), std::ssize(bytes_));
    if (!bytes_.starts_with(ELFMAG) || header().e_type != ET_DYN)
      refuse("it is not a position-independent C++ program");
  }

  [[noreturn]] static void refuse(const std::string& why) {
    throw UsageError(
        fmt::format("the program cannot be loaded into the scenario's process, since {}. Use "
                    "launch_process, in the live world.",
                    why));
  }

  const Elf64_Ehdr& header() { return items<Elf64_Ehdr>(0, sizeof(Elf64_Ehdr)).front(); }
  [[nodiscard]] const std::string& bytes() const { return bytes_; }

  const Elf64_Phdr* segment(uint32_t type) {
    const auto all = items<Elf64_Phdr>(header().e_phoff, header().e_phnum * sizeof(Elf64_Phdr));
    const auto found = std::ranges::find(all, type, &Elf64_Phdr::p_type);
    return found == all.end() ? nullptr : &*found;
  }

  /// The entries of the first section of a type.
  template <class T>
  std::span<T> table(uint32_t type) {
    for (const Elf64_Shdr& section :
         items<Elf64_Shdr>(header().e_shoff, header().e_shnum * sizeof(Elf64_Shdr))) {
      if (section.sh_type == type) return items<T>(section.sh_offset, section.sh_size);
    }
    refuse("it is not linked dynamically");
  }

  std::vector<Elf64_Rela> relocations() {
    std::vector<Elf64_Rela> all;
    for (const Elf64_Shdr& section :
         items<Elf64_Shdr>(header().e_shoff, header().e_shnum * sizeof(Elf64_Shdr))) {
      if (section.sh_type != SHT_RELA) continue;
      std::ranges::copy(items<Elf64_Rela>(section.sh_offset, section.sh_size),
                        std::back_inserter(all));
    }
    return all;
  }

  /// From the dynamic string table, which comes before the others.
  const char* string(size_t offset) {
    return &bytes_.at(table<char>(SHT_STRTAB).data() - bytes_.data() + offset);
  }

  std::string_view symbol_of(const Elf64_Rela& relocation) {
    const auto symbols = table<Elf64_Sym>(SHT_DYNSYM);
    const size_t index = ELF64_R_SYM(relocation.r_info);
    return index < symbols.size() ? string(symbols[index].st_name) : "";
  }

 private:
  template <class T>
  std::span<T> items(size_t offset, size_t size) {
    if (offset > bytes_.size() || size > bytes_.size() - offset) refuse("its file is cut short");
    return {reinterpret_cast<T*>(&bytes_[offset]), size / sizeof(T)};
  }

  std::string bytes_;
};

/// An executable copies the libraries' variables that it uses, and expects them to use its copy
/// from then on. Here they cannot, so a variable that changes would have two values.
void check_copies(Image& image) {
  constexpr std::array settled{"stdin",
                               "stdout",
                               "stderr",
                               "_ZSt3cin",
                               "_ZSt4cout",
                               "_ZSt4cerr",
                               "_ZSt4clog",
                               "__libc_single_threaded",
                               "g_rcutils_logging_initialized"};
  const Elf64_Phdr* constants = image.segment(PT_GNU_RELRO);
  const uint32_t copy = image.header().e_machine == EM_AARCH64 ? R_AARCH64_COPY : R_X86_64_COPY;
  for (const Elf64_Rela& relocation : image.relocations()) {
    if (ELF64_R_TYPE(relocation.r_info) != copy) continue;
    const std::string_view name = image.symbol_of(relocation);
    const bool is_constant =
        constants != nullptr && relocation.r_offset - constants->p_vaddr < constants->p_memsz;
    if (is_constant || name.ends_with("_identifier") || name.ends_with("_identifierE") ||
        std::ranges::count(settled, name) > 0)
      continue;
    Image::refuse("it shares the variable " + demangle(std::string(name).c_str()) +
                  " with a library");
  }
}

/// The program's libraries must be there first, or it would copy its variables from itself.
void load_libraries(Image& image, const std::string& path) {
  std::vector<std::string> folders{""};
  for (const Elf64_Dyn& entry : image.table<Elf64_Dyn>(SHT_DYNAMIC)) {
    if (entry.d_tag != DT_RUNPATH && entry.d_tag != DT_RPATH) continue;
    std::istringstream list(image.string(entry.d_un.d_val));
    for (std::string folder; std::getline(list, folder, ':');) {
      if (folder.starts_with("$ORIGIN"))
        folder.replace(0, 7, std::filesystem::canonical(path).parent_path());
      folders.push_back(folder + "/");
    }
  }
  for (const Elf64_Dyn& entry : image.table<Elf64_Dyn>(SHT_DYNAMIC)) {
    if (entry.d_tag != DT_NEEDED) continue;
    const auto has_it = [&](const std::string& folder) {
      return dlopen((folder + image.string(entry.d_un.d_val)).c_str(), RTLD_LAZY | RTLD_GLOBAL) !=
             nullptr;
    };
    if (std::ranges::none_of(folders, has_it)) throw UsageError(dlerror());
  }
}

thread_local std::jmp_buf* way_back = nullptr;
thread_local Main found_main = nullptr;

/// Stands in for __libc_start_main.
[[noreturn]] void take_main(Main main) {
  found_main = main;
  std::longjmp(*way_back, 1);
}

Main ask_for_main(void (*entry_point)()) {
  std::jmp_buf here;
  way_back = &here;
  if (setjmp(here) == 0) entry_point();
  way_back = nullptr;
  return found_main;
}

}  // namespace

std::string find_executable(const std::string& package, const std::string& program) {
  std::string path = package.empty()
                         ? program
                         : fmt::format("{}/lib/{}/{}", distribution::get_package_prefix(package),
                                       package, program);
  if (!std::filesystem::is_regular_file(path))
    throw UsageError(fmt::format("there is no file \"{}\"", path));
  return path;
}

Main load_executable(const std::string& path) {
  Image image(path);
  if (image.segment(PT_TLS) != nullptr) Image::refuse("it has thread-local variables of its own");
  check_copies(image);
  const std::vector<Elf64_Rela> relocations = image.relocations();
  const auto start = std::ranges::find(relocations, "__libc_start_main",
                                       [&](const auto& each) { return image.symbol_of(each); });
  if (start == relocations.end()) Image::refuse("it has no main()");
  load_libraries(image, path);
  for (Elf64_Dyn& entry : image.table<Elf64_Dyn>(SHT_DYNAMIC)) {
    if (entry.d_tag == DT_FLAGS_1) entry.d_un.d_val &= ~uint64_t{DF_1_PIE};
  }

  // It stays open, so that no other copy gets its path, and so that a debugger can read it.
  const int copy = checked(
      memfd_create(std::filesystem::path(path).filename().c_str(), MFD_CLOEXEC), "memfd_create");
  const std::string copy_path = fmt::format("/proc/{}/fd/{}", getpid(), copy);
  std::ofstream(copy_path, std::ios::binary) << image.bytes();
  const auto* loaded = static_cast<const link_map*>(dlopen(copy_path.c_str(), RTLD_NOW));
  if (loaded == nullptr) throw UsageError(dlerror());

  // NOLINTBEGIN(performance-no-int-to-ptr): the loader gives addresses as integers.
  const uintptr_t slot = loaded->l_addr + start->r_offset;
  const auto page = static_cast<uintptr_t>(getpagesize());
  checked(mprotect(reinterpret_cast<void*>(slot / page * page), page, PROT_READ | PROT_WRITE),
          "mprotect");
  *reinterpret_cast<decltype(&take_main)*>(slot) = take_main;
  return ask_for_main(reinterpret_cast<void (*)()>(loaded->l_addr + image.header().e_entry));
  // NOLINTEND(performance-no-int-to-ptr)
}

}  // namespace rehearse::ros
