#include "rehearse/live/rcl/internal/link.hpp"

#include <unistd.h>

#include <algorithm>
#include <stdexcept>

#include <fmt/format.h>

#include "rehearse/events/log.hpp"
#include "rehearse/kernel/error.hpp"
#include "rehearse/live/zenoh_router.hpp"

namespace rehearse::rcl {

void check(rcl_ret_t result) {
  if (result == RCL_RET_OK) return;
  const std::string text = rcl_get_error_string().str;
  rcl_reset_error();
  throw std::runtime_error("rcl: " + text);
}

Gid gid_of(const uint8_t* bytes) {
  Gid gid;
  std::copy_n(bytes, gid.size(), gid.begin());
  return gid;
}

Link::Link(Scheduler& scheduler, LiveOptions options)
    : scheduler_(scheduler), options_(std::move(options)) {
  if (own_rmw() == zenoh_rmw && middleware_process != 0 && middleware_process != getpid()) {
    throw UsageError(
        "an earlier test has started Zenoh, which does not work in the scenario's fork of that "
        "process. Run each test in a process of its own, as CTest does.");
  }
  // The domain, and whether to stay on loopback, come from the environment.
  rcl_init_options_t init = rcl_get_zero_initialized_init_options();
  check(rcl_init_options_init(&init, rcl_get_default_allocator()));
  check(rcl_init(0, nullptr, &init, &context_));
  ignore(rcl_init_options_fini(&init));
  check(rcl_guard_condition_init(&alarm_, &context_, rcl_guard_condition_get_default_options()));
  main_node_ = node_for("");
}

Link::~Link() {
  stop();
  for (auto& [name, node] : nodes_) ignore(rcl_node_fini(&node));
  ignore(rcl_guard_condition_fini(&alarm_));
  ignore(rcl_shutdown(&context_));
  ignore(rcl_context_fini(&context_));
}

void Link::start(std::function<void(bool)> on_wake) {
  thread_ = std::thread([this, on_wake = std::move(on_wake)] {
    try {
      run(on_wake);
    } catch (...) {
      scheduler_.mailbox().put(
          [this, text = describe_current_exception()] { report("receiving " + text); });
    }
  });
}

void Link::stop() {
  is_stopping_ = true;
  wake();
  if (thread_.joinable()) thread_.join();
}

void Link::wake() { ignore(rcl_trigger_guard_condition(&alarm_)); }

rcl_node_t* Link::node_for(const std::string& owner) {
  std::string name = node_of(owner);
  if (name.empty()) name = fmt::format("/rehearse_{}", getpid());
  const auto [entry, is_new] = nodes_.try_emplace(name, rcl_get_zero_initialized_node());
  if (is_new) {
    rcl_node_options_t options = rcl_node_get_default_options();
    options.enable_rosout = false;
    const size_t slash = name.rfind('/');
    check(rcl_node_init(&entry->second, name.substr(slash + 1).c_str(),
                        name.substr(0, slash).c_str(), &context_, &options));
  }
  return &entry->second;
}

std::shared_ptr<void> Link::listen(Source source) {
  source.is_open = std::make_shared<bool>(true);
  const std::lock_guard lock(mutex_);
  Source* added = sources_.emplace_back(std::make_shared<Source>(std::move(source))).get();
  wake();
  return {added, [this](const Source* closed) {
            *closed->is_open = false;
            const std::lock_guard again(mutex_);
            std::erase_if(sources_, [&](const auto& other) { return other.get() == closed; });
            wake();
          }};
}

void Link::run(const std::function<void(bool)>& on_wake) {
  constexpr Duration longest_wait = std::chrono::milliseconds(100);
  rcl_wait_set_t set = rcl_get_zero_initialized_wait_set();
  check(rcl_wait_set_init(&set, 0, 2, 0, 0, 0, 0, &context_, rcl_get_default_allocator()));
  const std::unique_ptr<rcl_wait_set_t, void (*)(rcl_wait_set_t*)> tidy(
      &set, [](rcl_wait_set_t* old) { ignore(rcl_wait_set_fini(old)); });

  for (on_wake(true); !is_stopping_;) {
    // The copies keep the handles alive while they are in the set.
    std::vector<std::shared_ptr<Source>> sources;
    {
      const std::lock_guard lock(mutex_);
      sources = sources_;
    }
    const size_t most = sources.size();
    check(rcl_wait_set_resize(&set, most, 2, 0, most, most, 0));
    check(rcl_wait_set_add_guard_condition(&set, rcl_node_get_graph_guard_condition(main_node_),
                                           nullptr));
    check(rcl_wait_set_add_guard_condition(&set, &alarm_, nullptr));
    std::vector<size_t> slots(most);
    for (size_t i = 0; i < most; ++i) {
      const Source& source = *sources[i];
      if (source.subscription)
        check(rcl_wait_set_add_subscription(&set, source.subscription.get(), &slots[i]));
      if (source.service) check(rcl_wait_set_add_service(&set, source.service.get(), &slots[i]));
      if (source.client) check(rcl_wait_set_add_client(&set, source.client.get(), &slots[i]));
    }
    if (const rcl_ret_t result = rcl_wait(&set, longest_wait.count()); result != RCL_RET_TIMEOUT)
      check(result);

    std::vector<std::shared_ptr<Source>> ready;
    for (size_t i = 0; i < most; ++i) {
      const Source& source = *sources[i];
      if ((source.subscription && set.subscriptions[slots[i]] != nullptr) ||
          (source.service && set.services[slots[i]] != nullptr) ||
          (source.client && set.clients[slots[i]] != nullptr)) {
        ready.push_back(sources[i]);
      }
    }
    on_wake(set.guard_conditions[0] != nullptr);
    take_all(ready);
  }
}

void Link::take_all(const std::vector<std::shared_ptr<Source>>& ready) {
  // A flood must not keep the thread from the sources that were not ready yet.
  constexpr int most_at_once = 1000;
  std::vector<std::optional<Delivery>> heads;
  heads.reserve(ready.size());
  for (const auto& source : ready) heads.push_back(source->take());
  for (int count = 0; !heads.empty(); ++count) {
    const auto first = std::ranges::min_element(
        heads, {}, [](const auto& head) { return head ? head->sent : INT64_MAX; });
    if (!*first) return;
    const Source& source = *ready[first - heads.begin()];
    post(std::move(**first), source);
    *first = count < most_at_once ? source.take() : std::nullopt;
  }
}

void Link::post(Delivery delivery, const Source& source) {
  constexpr size_t overhead = 128;
  const size_t cost = delivery.bytes + overhead;
  if (inbox_bytes_ + cost <= options_.inbox_budget) {
    inbox_bytes_ += cost;
    scheduler_.mailbox().put([this, cost, is_open = source.is_open, arrived = scheduler_.now(),
                              hand_over = std::move(delivery.hand_over)] {
      inbox_bytes_ -= cost;
      if (*is_open) hand_over(arrived);
    });
  } else if (!is_overflowing_.exchange(true)) {
    const std::string name = source.subscription
                                 ? rcl_subscription_get_topic_name(source.subscription.get())
                                 : "a service";
    scheduler_.mailbox().put([this, name] {
      is_overflowing_ = false;
      report(fmt::format("unread messages are over the memory budget of {}, the last on \"{}\"",
                         format_bytes(options_.inbox_budget), name));
    });
  }
}

}  // namespace rehearse::rcl
