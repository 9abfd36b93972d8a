#pragma once

#include <array>
#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include <rcl/error_handling.h>
#include <rcl/rcl.h>

#include "rehearse/live/transport.hpp"

namespace rehearse::rcl {

/// Throws rcl's error, if `result` is one.
void check(rcl_ret_t result);

/// For a call that only tidies up.
inline void ignore(rcl_ret_t /*result*/) { rcl_reset_error(); }

/// The bytes that all versions of ROS 2 fill in a GID.
using Gid = std::array<uint8_t, 16>;
Gid gid_of(const uint8_t* bytes);

/// Something that has come in, and what to do about it on the scheduler's thread.
struct Delivery {
  /// On the sender's clock. Deliveries that come in together are put in this order.
  int64_t sent;
  size_t bytes;
  std::function<void(Duration arrived)> hand_over;
};

/// What the link's thread waits on and takes from. One of the handles is set.
struct Source {
  std::shared_ptr<rcl_subscription_t> subscription = {};
  std::shared_ptr<rcl_service_t> service = {};
  std::shared_ptr<rcl_client_t> client = {};
  /// Takes one item, if there is one. It runs on the link's thread, without the world's lock.
  std::function<std::optional<Delivery>()> take = {};
  /// Set by `listen`. Read and written under the world's lock.
  std::shared_ptr<bool> is_open = {};
};

/// An rcl context of its own, with a node for each owner, and a thread that takes in all that
/// arrives, so that nothing is lost while the scenario is busy. Needs the world's lock held.
class Link {
 public:
  Link(Scheduler& scheduler, LiveOptions options);
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;
  ~Link();

  /// Starts the thread. It calls `on_wake` whenever it wakes, and says whether the graph changed.
  void start(std::function<void(bool has_graph_changed)> on_wake);
  void stop();
  /// Safe from any thread.
  void wake();

  /// A node of the owner's name, if that is a node's, or else the scenario's.
  rcl_node_t* node_for(const std::string& owner);
  rcl_node_t* main_node() { return main_node_; }
  /// For making or finishing an endpoint, which the link's thread may do too. From Jazzy on, that
  /// changes the node's cache of types, which has no lock.
  [[nodiscard]] std::unique_lock<std::mutex> lock_nodes() { return std::unique_lock(nodes_mutex_); }

  /// Listens for as long as the result lives. Nothing is handed over after that.
  [[nodiscard]] std::shared_ptr<void> listen(Source source);

  Scheduler& scheduler() { return scheduler_; }
  void report(const std::string& problem) const { options_.on_problem(problem); }

 private:
  void run(const std::function<void(bool)>& on_wake);
  void take_all(const std::vector<std::shared_ptr<Source>>& ready);
  void post(Delivery delivery, const Source& source);

  Scheduler& scheduler_;
  LiveOptions options_;
  rcl_context_t context_ = rcl_get_zero_initialized_context();
  rcl_guard_condition_t alarm_ = rcl_get_zero_initialized_guard_condition();
  std::mutex nodes_mutex_;
  std::map<std::string, rcl_node_t> nodes_;
  rcl_node_t* main_node_ = nullptr;

  std::mutex mutex_;
  std::vector<std::shared_ptr<Source>> sources_;
  std::atomic<size_t> inbox_bytes_ = 0;
  std::atomic<bool> is_overflowing_ = false;
  std::atomic<bool> is_stopping_ = false;
  std::thread thread_;
};

}  // namespace rehearse::rcl
