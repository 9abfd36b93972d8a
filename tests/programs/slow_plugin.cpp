// A library that sleeps while it is being loaded.

#include <chrono>
#include <thread>

namespace {

[[gnu::constructor]] void take_a_second() { std::this_thread::sleep_for(std::chrono::seconds(1)); }

}  // namespace
