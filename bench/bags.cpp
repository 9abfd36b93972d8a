// Reading small messages against other implementations, and replaying large ones against the disk.

#include <fcntl.h>

#include <filesystem>
#include <fstream>
#include <random>

#include <fmt/format.h>
#include <geometry_msgs/msg/twist_stamped.hpp>
#include <rehearse/bus/stamp.hpp>
#include <rehearse/live/process.hpp>
#include <sensor_msgs/msg/laser_scan.hpp>

#include "measure.hpp"

namespace rehearse::bench {
namespace {

using namespace std::chrono_literals;
using sensor_msgs::msg::LaserScan;

constexpr Duration bag_start = 1'700'000'000s;

/// A bag that is removed afterwards.
struct TemporaryBag {
  TemporaryBag(const RecorderOptions& options, int count,
               const std::function<AnyMessage(int)>& make) {
    Recorder recorder(path, options);
    for (int i = 0; i < count; ++i) recorder.write("/in", make(i), bag_start + (i * 1ms));
  }
  TemporaryBag(const TemporaryBag&) = delete;
  TemporaryBag& operator=(const TemporaryBag&) = delete;
  ~TemporaryBag() { std::filesystem::remove(path); }

  std::string path = fmt::format("{}rehearse-bench-{}.mcap", testing::TempDir(), getpid());
};

/// The figure that a script of tests/interop prints.
std::function<Figures()> by_peer(const std::string& name, const std::vector<std::string>& command) {
  return [=]() -> Figures {
    const ChildProcess process({command}, [] {});
    if (process.exit_status(10min) != 0) throw std::runtime_error(process.output());
    return {{name, std::stod(process.output())}};
  };
}

void compare_small_messages(Compression compression, const char* kind) {
  constexpr int count = 200'000;
  const TemporaryBag bag({.compression = compression}, count, [](int i) {
    geometry_msgs::msg::TwistStamped twist;
    twist.header.set__stamp(to_stamp(bag_start + (i * 1ms))).set__frame_id("base_link");
    twist.twist.linear.x = std::sin(i / 100.0);
    return AnyMessage(twist);
  });
  const auto by_us = [&](const std::string& name, bool decodes) {
    return [&, name, decodes] {
      return measure({.world = World::Sim}, [&]() -> Figures {
        return {{name, time_each(count, [&] {
                   for (const BagMessage& message : Bag(bag.path).messages()) {
                     if (decodes) (void)message.decode();
                   }
                 })}};
      });
    };
  };
  const auto name = [&](const char* who) {
    return fmt::format("a small message, {}: {}", kind, who);
  };
  const std::string python = INTEROP_TOOLS "/rosbags/bin/python";
  const std::string scripts = INTEROP_SCRIPTS;
  for (const bool decodes : {false, true}) {
    const std::string theirs = name(decodes ? "rosbags decodes" : "rosbags reads");
    const std::string ours = name(decodes ? "Rehearse decodes" : "Rehearse reads");
    if (!std::filesystem::exists(python)) {
      fmt::print("\n{}: SKIPPED, since it is not installed\n", theirs);
      continue;
    }
    const auto peer = by_peer(theirs, {python, "-I", scripts + "/peer.py", "measure", bag.path,
                                       decodes ? "decode" : "read"});
    compare(side_by_side({peer, by_us(ours, decodes)}), theirs, ours, Target{5, true});
  }
  const std::string theirs = name("@mcap/core reads");
  if (!std::filesystem::exists(scripts + "/node_modules")) {
    return fmt::print("\n{}: SKIPPED, since it is not installed\n", theirs);
  }
  compare(side_by_side({by_peer(theirs, {"node", scripts + "/peer.mjs", "measure", bag.path}),
                        by_us(name("Rehearse reads"), false)}),
          theirs, name("Rehearse reads"), Target{2, true});
}

TEST(Bench, SmallMessages) {
  compare_small_messages(Compression::None, "uncompressed");
  compare_small_messages(Compression::Zstd, "zstd");
}

struct Listener : Unit {
  Listener() : Unit("listener") {
    create_subscription<LaserScan>(
        "in", [this](const LaserScan& scan) { bytes += scan.ranges.size() * sizeof(float); });
  }
  size_t bytes = 0;
};

double peak_memory() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "VmHWM:") continue;
  double kibibytes = 0;
  status >> kibibytes;
  return kibibytes * 1024;
}

void compare_large_messages(int count, bool checksums) {
  constexpr size_t size = 1'000'000;
  LaserScan scan;
  std::minstd_rand random(1);
  std::generate_n(std::back_inserter(scan.ranges), size / sizeof(float),
                  [&] { return static_cast<float>(random()); });
  const TemporaryBag bag({.compression = Compression::None, .checksums = checksums}, count,
                         [message = AnyMessage(std::move(scan))](int /*i*/) { return message; });
  const FileDescriptor file(checked(open(bag.path.c_str(), O_RDONLY), "open"));
  checked(fsync(file.get()), "fsync");

  const auto read_plainly = [&] {
    std::vector<char> buffer(size);
    for (off_t at = 0; pread(file.get(), buffer.data(), size, at) > 0;) at += size;
  };
  const auto replay = [&] {
    const auto listener = Scenario::launch<Listener>();
    Scenario::replay(bag.path);
    EXPECT_EQ(listener->bytes, count * size);
  };
  for (const bool is_cached : {true, false}) {
    if (!is_cached && !checksums) continue;
    const auto timed = [&](const std::string& name, const std::function<void()>& work) {
      return [&, name, work] {
        if (!is_cached)
          checked(-posix_fadvise(file.get(), 0, 0, POSIX_FADV_DONTNEED), "posix_fadvise");
        return measure({.world = World::Sim}, [&]() -> Figures {
          return {{name, time_each(count, work)}, {name + " memory", peak_memory()}};
        });
      };
    };
    const std::string kind =
        fmt::format("1 MB of {} MB, {}, {}: ", count, checksums ? "CRCs" : "no CRCs",
                    is_cached ? "cached" : "from disk");
    const Figures figures =
        side_by_side({timed(kind + "read()", read_plainly), timed(kind + "replay", replay)});
    compare(figures, kind + "replay", kind + "read()", Target{2, false});
    const double megabytes = figures.at(kind + "replay memory") / 1e6;
    fmt::print("{:>56} {:12.1f} MB  target < 200 MB: {}\n", "peak memory", megabytes,
               megabytes < 200 ? "met" : "MISSED");
  }
}

TEST(Bench, LargeMessages) {
  for (const bool checksums : {false, true}) {
    for (const int megabytes : {400, 4000}) compare_large_messages(megabytes, checksums);
  }
}

}  // namespace
}  // namespace rehearse::bench
