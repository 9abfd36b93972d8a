// libFuzzer's way in. It is compiled once for each target, which FUZZ_TARGET names.

#include "targets.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  rehearse::fuzz::FUZZ_TARGET({data, size});
  return 0;
}
