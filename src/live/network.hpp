#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "rehearse/kernel/posix.hpp"

namespace rehearse {

class ZenohRouter;

/// Where a live world's traffic goes.
struct Network {
  uint32_t domain = 0;
  bool loopback_only = false;

  /// The graph that a ROS 2 node started now would join. Throws UsageError for a bad value.
  static Network from_environment();
};

/// How many processes can find one another in a domain on loopback, where there is no multicast.
uint32_t most_participants_in(uint32_t domain);

/// The process that first made a node on a real rmw: this one, one that it was forked from, or 0.
inline constinit std::atomic<pid_t> middleware_process = 0;

/// While it exists, this process's environment keeps ROS 2, Fast DDS, Cyclone DDS and Zenoh on
/// loopback, whatever the user has exported. Make it before other threads read the environment.
class Loopback {
 public:
  using Variables = std::map<std::string, std::string>;

  /// For a process that uses no middleware itself, such as a sim run. The programs that it starts
  /// get a domain that no live scenario takes, and Fast DDS in place of an rmw that cannot be
  /// confined.
  Loopback();

  /// For a process that joins `domain`, and for the programs that it starts. Throws UsageError if
  /// its rmw cannot be confined. The error ends with `way_out`, which says how to ask for the
  /// real network. Zenoh can be confined only with a router of our own, at `zenoh_port`, since the
  /// user's may lead to a robot.
  Loopback(uint32_t domain, const std::string& way_out, std::optional<uint32_t> zenoh_port = {});

  /// What to add to the environment of a program that has the `given` variables, so that it stays
  /// confined even if it loads a DDS profile of its own. Throws UsageError if its rmw cannot be.
  static Variables variables_for_program(Variables given);

 private:
  /// Sets environment variables, and restores them when it is destroyed.
  class Overrides {
   public:
    Overrides() = default;
    Overrides(const Overrides&) = delete;
    Overrides& operator=(const Overrides&) = delete;
    ~Overrides();

    void set(const std::string& name, const std::optional<std::string>& value);

   private:
    std::map<std::string, std::optional<std::string>> originals_;
  };

  void confine(uint32_t domain, const std::string& rmw, std::optional<uint32_t> zenoh_port);

  Overrides overrides_;
};

/// A DDS domain that nothing else on this machine uses, as a `Loopback`. On Zenoh it has its own
/// router.
class PrivateDomain {
 public:
  /// Throws if every domain is taken.
  PrivateDomain();
  PrivateDomain(const PrivateDomain&) = delete;
  PrivateDomain& operator=(const PrivateDomain&) = delete;
  ~PrivateDomain();

  [[nodiscard]] Network network() const { return {.domain = domain_, .loopback_only = true}; }

  /// A paragraph for a failure report if the domain's sockets have overflowed, or else nothing.
  [[nodiscard]] std::string report_drops() const;

 private:
  FileDescriptor claim_;
  uint32_t domain_;
  Loopback loopback_;
  std::unique_ptr<ZenohRouter> router_;
};

}  // namespace rehearse
