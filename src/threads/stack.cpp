#include "rehearse/threads/stack.hpp"

#include <dlfcn.h>
#include <unistd.h>
#include <unwind.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <memory>
#include <string_view>

#include <elfutils/libdwfl.h>
#include <fmt/format.h>

#include "rehearse/kernel/error.hpp"
#include "rehearse/kernel/strand.hpp"
#include "rehearse/kernel/text.hpp"

namespace rehearse {
namespace {

/// The standard finder would ask a debuginfod server, over the network.
int find_no_debuginfo(Dwfl_Module* /*module*/, void** /*data*/, const char* /*name*/,
                      Dwarf_Addr /*base*/, const char* /*file*/, const char* /*link*/,
                      GElf_Word /*checksum*/, char** /*found*/) {
  return -1;
}

/// libdw and the four libraries behind it would slow down the fork of every run, and only a run
/// that fails needs them.
void* libdw() {
  static void* const library = dlopen("libdw.so.1", RTLD_LAZY);
  return library;
}

#define REHEARSE_DW(function) reinterpret_cast<decltype(&(function))>(dlsym(libdw(), #function))

/// A function's name without what is inside its brackets, which can run to pages.
std::string shorten(const std::string& name) {
  std::string text;
  int depth = 0;
  for (const char letter : name.substr(0, name.find(" [clone"))) {
    if ((letter == '>' || letter == ')') && depth > 0) --depth;
    if (depth == 0) text += letter;
    if (letter == '<' || letter == '(') ++depth;
  }
  text = replace_all(replace_all(text, "::()::", "::"), " ()::", " ");
  for (const std::string_view noise : {"void ", "()::"}) {
    if (text.starts_with(noise)) text.erase(0, noise.size());
  }
  return text.substr(0, text.find("::operator()"));
}

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](auto prefix) { return text.starts_with(prefix); });
}

/// A callback is often inlined into the standard library's wrapper, which then has its only name.
std::string lambda_inside(const std::string& name) {
  const size_t end = name.find("::{lambda");
  if (end == std::string::npos) return "";
  size_t start = end;
  for (int depth = 0; start > 0; --start) {
    const char letter = name[start - 1];
    if (depth == 0 && (letter == '<' || letter == '(' || letter == ' ')) break;
    if (letter == '>' || letter == ')') ++depth;
    if (letter == '<' || letter == '(') --depth;
  }
  return shorten(name.substr(start, end - start));
}

bool is_plumbing(std::string_view name) {
  return name.empty() || name == "malloc" || name == "calloc" || name == "realloc" ||
         name == "free" || name.find(" std::") != std::string_view::npos ||
         starts_with_any(name, {"rehearse::", "std::", "testing::", "_", "pthread_", "sem_", "rmw_",
                                "rehearse_free", "operator new", "operator delete", "syscall",
                                "nanosleep", "main", "RUN_ALL_TESTS"}) ||
         name.find(" rehearse::") != std::string_view::npos ||
         name.find(" testing::") != std::string_view::npos;
}

/// Empty for a frame that is not worth a line.
std::string describe_frame(Dwfl* process, Dwarf_Addr address) {
  Dwfl_Module* module = REHEARSE_DW(dwfl_addrmodule)(process, address);
  if (module == nullptr) return "";
  const std::string file =
      std::filesystem::path(REHEARSE_DW(dwfl_module_info)(module, nullptr, nullptr, nullptr,
                                                          nullptr, nullptr, nullptr, nullptr))
          .filename();
  if (starts_with_any(file, {"libc.so", "libstdc++", "libgcc_s", "libasan"})) return "";
  const char* symbol = REHEARSE_DW(dwfl_module_addrname)(module, address);
  if (symbol == nullptr) return "? in " + file;

  const std::string whole = replace_all(demangle(symbol), ") const::", ")::");
  std::string function = shorten(whole);
  if (is_plumbing(function)) {
    function = lambda_inside(whole);
    if (is_plumbing(function)) return "";
    function = "a lambda in " + function;
  }
  int line = 0;
  Dwfl_Line* record = REHEARSE_DW(dwfl_module_getsrc)(module, address);
  const char* source = record != nullptr ? REHEARSE_DW(dwfl_lineinfo)(record, nullptr, &line,
                                                                      nullptr, nullptr, nullptr)
                                         : nullptr;
  if (source == nullptr) return function;
  return fmt::format("{} at {}:{}", function, std::filesystem::path(source).filename().string(),
                     line);
}

}  // namespace

Stack current_stack() {
  const auto outside = Strand::step_outside();
  constexpr size_t most_frames = 128;
  const auto add_frame = [](_Unwind_Context* frame, void* data) {
    // A signal stops a frame before an instruction, which may be the first of a function or a line.
    int is_interrupted = 0;
    const uintptr_t address = _Unwind_GetIPInfo(frame, &is_interrupted);
    if (address == 0) return _URC_END_OF_STACK;
    Stack& frames = *static_cast<Stack*>(data);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it is an address.
    frames.push_back(reinterpret_cast<void*>(address + is_interrupted));
    return frames.size() < most_frames ? _URC_NO_REASON : _URC_END_OF_STACK;
  };
  Stack stack;
  stack.reserve(most_frames);
  _Unwind_Backtrace(add_frame, &stack);
  return stack;
}

std::string describe_stack(const Stack& stack, const std::string& indent, size_t most_lines) {
  const auto outside = Strand::step_outside();
  if (libdw() == nullptr) return "\n" + indent + "(install libdw to see stacks)";
  const Dwfl_Callbacks callbacks{REHEARSE_DW(dwfl_linux_proc_find_elf), find_no_debuginfo, nullptr,
                                 nullptr};
  const std::unique_ptr<Dwfl, void (*)(Dwfl*)> process(REHEARSE_DW(dwfl_begin)(&callbacks),
                                                       REHEARSE_DW(dwfl_end));
  REHEARSE_DW(dwfl_linux_proc_report)(process.get(), getpid());
  REHEARSE_DW(dwfl_report_end)(process.get(), nullptr, nullptr);

  std::string text;
  std::string last;
  size_t lines = 0;
  for (void* frame : stack) {
    // A return address is just past the call, and may be in the next line or function.
    const std::string line = describe_frame(process.get(), reinterpret_cast<uintptr_t>(frame) - 1);
    if (line.empty() || line == std::exchange(last, line)) continue;
    if (++lines > most_lines) return text.append("\n").append(indent).append("...");
    text.append("\n").append(indent).append(line);
  }
  return text;
}

}  // namespace rehearse
