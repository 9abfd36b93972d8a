#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "rehearse/kernel/posix.hpp"

namespace rehearse {

/// Where a live world's traffic goes.
struct Network {
  uint32_t domain = 0;
  bool loopback_only = false;

  /// The graph that a ROS 2 node started now would join. Throws UsageError for a bad value.
  static Network from_environment();
};

/// How many processes can find one another in a domain on loopback, where there is no multicast.
inline constexpr uint32_t most_loopback_participants = 100;

/// Set once this process, or one that it was forked from, has made a node on a real rmw.
inline constinit std::atomic<bool> has_started_middleware = false;

/// While it exists, this process's environment keeps ROS 2, Fast DDS and Cyclone DDS on loopback,
/// in this process and in any that it starts. Make it before other threads read the environment.
class Loopback {
 public:
  explicit Loopback(uint32_t domain);
  Loopback(const Loopback&) = delete;
  Loopback& operator=(const Loopback&) = delete;
  ~Loopback();

  /// Whether the user has asked for as much, by a variable that this ROS 2 follows.
  static bool is_in_environment();

  /// The value of `ROS_LOCALHOST_ONLY` that keeps a process on the given rmw confined.
  static std::string localhost_only_for(const std::string& rmw);

 private:
  void set(const char* name, const std::optional<std::string>& value);

  FileDescriptor fast_dds_profile_;
  std::map<std::string, std::optional<std::string>> original_environment_;
};

/// A DDS domain that nothing else on this machine uses, as a `Loopback`.
class PrivateDomain {
 public:
  /// Throws if every domain is taken.
  PrivateDomain();

  [[nodiscard]] Network network() const { return {.domain = domain_, .loopback_only = true}; }

 private:
  FileDescriptor claim_;
  uint32_t domain_;
  Loopback loopback_;
};

}  // namespace rehearse
