// The heap of a sim run: it is a correct allocator, and it reports the misuse of freed memory.

#include <dlfcn.h>
#include <malloc.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <cstring>
#include <mutex>
#include <random>

#include "support/common.hpp"
#include "support/searches.hpp"

#ifdef __SANITIZE_ADDRESS__

TEST(Heap, IsTheSanitizersOwn) { GTEST_SKIP() << "the fixed heap is off under a sanitizer"; }

#else

namespace robot {
namespace {

struct Plugin {
  virtual ~Plugin() = default;
  virtual int run() { return gain; }
  int gain = 7;
  std::vector<int> history = {1, 2, 3};
  std::mutex mutex;
};

/// The compiler cannot follow a pointer through this, so it does not warn of the mistakes below.
template <class T>
T* hide(T* pointer) {
  T* volatile hidden = pointer;
  return hidden;
}

void unload(Plugin* plugin) { delete hide(plugin); }
void release(void* block) { std::free(hide(block)); }

/// The first few that one place in the code makes have pages of their own. Later ones do not.
Plugin* unloaded_plugin(int earlier_ones) {
  Plugin* plugin = nullptr;
  for (int i = 0; i <= earlier_ones; ++i) unload(plugin = new Plugin);
  return plugin;
}

char* released_block(size_t size) {
  char* block = nullptr;
  for (int i = 0; i < 10; ++i) release(block = static_cast<char*>(std::malloc(size)));
  return block;
}

void grow(std::vector<int>& numbers) { numbers.resize(1000); }

}  // namespace
}  // namespace robot

namespace rehearse::test {
namespace {

using robot::hide;

#define USE_AFTER_FREE(name, freed_in)    \
  FAILING_SCENARIO(Heap, name,            \
                   SAYS("use after free", \
                        "The block was freed at 0.000 s, by the scenario's thread:\n  " freed_in))

USE_AFTER_FREE(AVirtualCallOnADeletedObjectFails, "robot::") { robot::unloaded_plugin(0)->run(); }

USE_AFTER_FREE(SoItDoesAfterManyOthers, "robot::") { robot::unloaded_plugin(100)->run(); }

USE_AFTER_FREE(AndInCodeThatAllocatesAllTheTime, "robot::") {
  robot::unloaded_plugin(10'000)->run();
}

USE_AFTER_FREE(ReadingThroughADanglingReferenceFails, "robot::grow()") {
  std::vector<int> numbers{7};
  const int& first = *hide(numbers.data());
  robot::grow(numbers);
  publish("/n", number(first), {.subscribers = 0});
}

USE_AFTER_FREE(AVectorInADeletedObjectDoesNotLookEmpty, "robot::") {
  for (const int value : robot::unloaded_plugin(100)->history) feed("/n", {value});
}

USE_AFTER_FREE(LockingAMutexInADeletedObjectFails, "robot::") {
  robot::unloaded_plugin(100)->mutex.lock();
}

USE_AFTER_FREE(AWriteIsFoundAtTheEnd, "robot::release()") { robot::released_block(100)[50] = 1; }

USE_AFTER_FREE(AWriteIsFoundWhenTheBlockIsUsedAgain, "robot::release()") {
  robot::released_block(1000)[50] = 1;
  std::vector<void*> blocks(400);
  // These push it out of the quarantine.
  for (void*& block : blocks) block = std::malloc(2000);
  for (void* block : blocks) robot::release(block);
  robot::released_block(30'000);
  for (void*& block : blocks) block = std::malloc(1000);
  _exit(0);
}

USE_AFTER_FREE(ReadingALargeBlockFails, "robot::release()") {
  feed("/n", {robot::released_block(8'000'000)[4'000'000]});
}

USE_AFTER_FREE(SoDoesReadingOneThatWasGivenBackToTheSystem, "robot::release()") {
  feed("/n", {robot::released_block(100'000'000)[0]});
}

FAILING_SCENARIO(Heap, TheReportNamesTheNodeThatFreedTheBlock,
                 SAYS("freed at 1.000 s, by a callback of node /loader:", "robot::unload()")) {
  auto* plugin = new robot::Plugin;
  node("loader")->create_wall_timer(1s, [plugin] { robot::unload(plugin); });
  sleep_for(1.5s);
  plugin->run();
}

#define DOUBLE_FREE(name) FAILING_SCENARIO(Heap, name, SAYS("double free", "robot::release()"))

DOUBLE_FREE(FreeingASmallBlockTwiceFails) { robot::release(robot::released_block(3000)); }

DOUBLE_FREE(SoDoesFreeingALargeOneTwice) { robot::release(robot::released_block(1'000'000)); }

DOUBLE_FREE(SoDoesReallocatingAFreedBlock) {
  robot::release(std::realloc(robot::released_block(100), 90));
}

DOUBLE_FREE(SoDoesFreeingAnAlignedBlockTwice) {
  void* block = nullptr;
  for (int i = 0; i < 10; ++i) robot::release(block = std::aligned_alloc(256, 256));
  robot::release(block);
}

FAILING_SCENARIO(Heap, FreeingTheMiddleOfABlockFails, SAYS("invalid free")) {
  std::vector<std::vector<char> > blocks(10, std::vector<char>(100));
  robot::release(&blocks.back()[32]);
}

FAILING_SCENARIO(Heap, WritingOverTheNextBlockFails, SAYS("heap overflow")) {
  std::vector<std::vector<char> > blocks(10, std::vector<char>(3072));
  std::memset(hide(blocks[8].data()), 1, 3072 + 16);
}

SCENARIO(Heap, KeepsWhatIsInUseThroughRandomCalls) {
  struct Block {
    uint8_t* data = nullptr;
    size_t size = 0;
    uint8_t fill = 0;
  };
  const auto is_filled = [](const Block& block, size_t size) {
    return size == 0 ||
           (block.data[0] == block.fill && std::memcmp(block.data, block.data + 1, size - 1) == 0);
  };
  std::mt19937 random(std::random_device{}());
  std::array<Block, 64> blocks;
  for (int step = 0; step < 20'000; ++step) {
    Block& block = blocks.at(random() % blocks.size());
    ASSERT_TRUE(is_filled(block, block.size));
    const size_t size = 1 + (random() % (size_t{2} << (random() % 20)));
    const size_t alignment = size_t{16} << (random() % 14);
    if (step % 3 == 0) {
      void* moved = std::realloc(block.data, size);
      block.data = static_cast<uint8_t*>(moved);
      ASSERT_TRUE(is_filled(block, std::min(size, block.size)));
    } else if (std::free(block.data); step % 3 == 1) {
      block = {static_cast<uint8_t*>(std::calloc(size, 1))};
      ASSERT_TRUE(is_filled(block, size));
    } else {
      block.data = static_cast<uint8_t*>(memalign(alignment, size));
      ASSERT_EQ(reinterpret_cast<uintptr_t>(block.data) % alignment, 0U);
    }
    block.size = malloc_usable_size(block.data);
    ASSERT_GE(block.size, size);
    block.fill = random();
    std::memset(block.data, block.fill, block.size);
  }
}

SCENARIO(Heap, RefusesWhatIsTooLarge) {
  const volatile size_t size = size_t{1} << 60;
  EXPECT_EQ(hide(std::malloc(size)), nullptr);
  EXPECT_EQ(hide(std::calloc(size, size)), nullptr);
  EXPECT_THROW(hide(new char[size]), std::bad_alloc);
}

long peak_megabytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss / 1024;
}

SCENARIO(Heap, ReusesTheMemoryOfImages) {
  const long before = peak_megabytes();
  for (size_t i = 0; i < 200; ++i) hide(std::vector<char>(4'000'000 + (i * 50'000)).data());
  EXPECT_LT(peak_megabytes() - before, 80);
}

SCENARIO(Heap, LockingAllMemoryCommitsNone) {
  const long before = peak_megabytes();
  EXPECT_EQ(mlockall(MCL_CURRENT | MCL_FUTURE), 0);
  EXPECT_LT(peak_megabytes() - before, 10);
}

// The search fails if two runs publish different addresses.
SCENARIO(Heap, IsNotMovedByWhatALibraryAllocatesAsItLoads, .seeds = 2) {
  ASSERT_NE(dlopen(ERRATIC_PLUGIN, RTLD_NOW), nullptr);
  const std::vector<std::vector<char> > blocks(10, std::vector<char>(100));
  feed("/address", {static_cast<int>(reinterpret_cast<uintptr_t>(blocks.back().data()))});
}

TEST(Heap, HasTheSameAddressesWhenAddressSpaceIsLimited) {
  const auto trace_under = [](const std::string& limit) {
    ChildProcess::Command command = specimens("Specimen.PrintsWhatVaries");
    command.arguments.insert(command.arguments.begin(),
                             {"sh", "-c", "ulimit -v " + limit + R"( && exec "$0" "$@")"});
    return first_group(run_to_end(command).output, "trace=(.*);");
  };
  EXPECT_EQ(trace_under("1000000"), trace_under("4000000"));
}

}  // namespace
}  // namespace rehearse::test

#endif
