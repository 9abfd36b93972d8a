// Bugs that the orderly schedule does not show. Each is a scenario of the suite Buggy, with a twin
// in Fixed.

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "../../examples/courier/courier.hpp"
#include "support/workers.hpp"

#define PLANTED(name)                            \
  void plant_##name(bool is_fixed);              \
  SCENARIO(Buggy, name) { plant_##name(false); } \
  SCENARIO(Fixed, name) { plant_##name(true); }  \
  void plant_##name(bool is_fixed)

namespace rehearse::test {
namespace {

using S = Scenario;

void in_two_threads(const std::function<void(int)>& work) {
  const std::jthread first(work, 1);
  const std::jthread second(work, 2);
}

// NOLINTBEGIN(readability-identifier-naming): the functions are named after their scenarios.

PLANTED(LostWakeUp) {
  std::mutex mutex;
  std::condition_variable changed;
  std::atomic<bool> has_job = false;
  const std::jthread worker([&] {
    std::unique_lock lock(mutex);
    changed.wait(lock, [&] { return has_job.load(); });
  });
  const std::jthread boss([&] {
    std::unique_lock lock(mutex, std::defer_lock);
    if (is_fixed) lock.lock();
    has_job = true;
    changed.notify_one();
  });
}

PLANTED(LockOrder) {
  std::mutex map;
  std::mutex pose;
  in_two_threads([&](int thread) {
    const bool is_reversed = thread == 2 && !is_fixed;
    const std::lock_guard outer(is_reversed ? pose : map);
    const std::lock_guard inner(is_reversed ? map : pose);
  });
}

PLANTED(CheckThenAct) {
  std::mutex mutex;
  int docked = 0;
  in_two_threads([&](int /*robot*/) {
    std::unique_lock lock(mutex);
    if (docked > 0) return;
    if (!is_fixed) {
      lock.unlock();
      lock.lock();
    }
    ++docked;
  });
  EXPECT_EQ(docked, 1);
}

/// A callback replaces the map while a thread is using it.
PLANTED(UseAfterUnlock) {
  std::mutex mutex;
  auto map = std::make_unique<std::string>("hall");
  const auto server = node("map_server");
  server->create_wall_timer(100'100us, [&] {
    const std::lock_guard lock(mutex);
    map.reset();
  });
  const std::jthread planner([&] {
    std::this_thread::sleep_for(100ms);
    std::unique_lock lock(mutex);
    if (!map) return;
    if (!is_fixed) lock.unlock();
    EXPECT_EQ(map->size(), 4U);
  });
  S::sleep_for(150ms);
}

/// The controller counts on the sensor's reading of the same tick.
PLANTED(StaleInput) {
  const auto sensor = node("sensor");
  const auto controller = node("controller");
  sensor->create_wall_timer(10ms,
                            [tick = 0, out = sensor->create_publisher<Int32>("range")]() mutable {
                              out.publish(number(++tick));
                            });
  S::sleep_for(200us);
  int reading = 0;
  int steps = 0;
  const auto step = [&, age = controller->create_publisher<Int32>("age")] {
    age.publish(number(++steps - reading));
  };
  controller->create_subscription<Int32>("range", [&, step](const Int32& range) {
    reading = range.data;
    if (is_fixed) step();
  });
  if (!is_fixed) controller->create_wall_timer(10ms, step);
  S::always(message<Int32>("/age", data(0)));
  S::sleep_for(55ms);
}

/// The brake takes 1 ms, in which the goal may be reached.
PLANTED(CancelAgainstCompletion) {
  const auto server = node("server");
  std::optional<ServerGoal<Navigate>> active;
  Timer drive;
  Timer brake;
  drive = server->create_wall_timer(100ms, [&] {
    drive.cancel();
    active->succeed(arrived());
    if (is_fixed) brake.cancel();
  });
  brake = server->create_wall_timer(1ms, [&] {
    drive.cancel();
    brake.cancel();
    active->canceled(Navigate::Result());
  });
  brake.cancel();
  server->create_action_server<Navigate>(
      "navigate", {.on_goal = [&](const auto& goal) { active = goal; },
                   .on_cancel = [&](const auto& /*goal*/) { brake.reset(); }});
  const auto goal = S::send_goal<Navigate>("/navigate");
  S::sleep_for(98'500us);
  S::cancel_goal(goal);
  S::sleep_for(10ms);
  EXPECT_FALSE(active->is_active());
}

/// Nothing makes the listener start before the one that announces the map.
PLANTED(StartUpOrder) {
  class Listener : public Unit {
   public:
    Listener() : Unit("listener") {
      create_subscription<Int32>(
          "map", [out = create_publisher<Int32>("loaded")](const Int32& map) { out.publish(map); });
    }
  };
  class Announcer : public Unit {
   public:
    Announcer() : Unit("announcer") { create_publisher<Int32>("map").publish(number(1)); }
  };
  Graph graph;
  auto& listener = graph.node<Listener>("listener");
  graph.node<Announcer>("announcer", is_fixed ? NodeSpec{.deps = {ready(listener)}} : NodeSpec{});
  ASSERT_TRUE(quietly(graph).start());
  S::expect<Int32>("/loaded");
}

PLANTED(CancelAgainstResponse) {
  S::launch<courier::Planner>();
  S::launch<courier::Courier>({}, is_fixed);
  S::publish("/order", text("room 12"));
  S::expect<String>("/route");
  S::publish("/cancel", courier::Empty());
  S::never(message<courier::Twist>("/cmd_vel", matches({{"linear.x", gt(0)}})),
           {.since = S::mark()});
  S::sleep_for(200ms);
}

/// Two topics from one node need not arrive in the order in which they were sent.
PLANTED(OrderAcrossTopics) {
  const auto arm = node("arm");
  std::optional<int> target;
  bool must_go = false;
  const auto move = [&, moved = arm->create_publisher<Int32>("moved")] {
    if (must_go && (target || !is_fixed)) moved.publish(number(target.value()));
  };
  arm->create_subscription<Int32>("target", [&, move](const Int32& given) {
    target = given.data;
    move();
  });
  arm->create_subscription<Int32>("go", [&, move](const Int32& /*go*/) {
    must_go = true;
    move();
  });
  S::publish("/target", number(7), {.settle = false});
  S::publish("/go", number(1));
  S::expect<Int32>("/moved", data(7));
}

/// Two buttons share a topic whose queue holds one message.
PLANTED(ShallowQueue) {
  int presses = 0;
  node("panel")->create_subscription<Int32>(
      "button", [&](const Int32& /*button*/) { ++presses; }, Qos{.depth = is_fixed ? 2U : 1U});
  for (const int button : {1, 2}) {
    const auto unit = node("button" + std::to_string(button));
    unit->create_wall_timer(10ms, [button, out = unit->create_publisher<Int32>("button")] {
      out.publish(number(button));
    });
    S::sleep_for(200us);
  }
  S::sleep_for(15ms);
  EXPECT_EQ(presses, 2);
}

/// The watchdog's limit is just the period of what it watches.
PLANTED(TightWatchdog) {
  const auto watchdog = node("watchdog");
  const Timer limit = watchdog->create_wall_timer(
      is_fixed ? 30ms : 20'100us,
      [alarm = watchdog->create_publisher<Int32>("alarm")] { alarm.publish(number(1)); });
  watchdog->create_subscription<Int32>("beat", [limit](const Int32& /*beat*/) { limit.reset(); });
  S::mock_publisher("/beat", 20ms, number(1));
  S::refute_message<Int32>("/alarm");
}

/// Both read the count before either has written it back.
PLANTED(LostUpdateOverServices) {
  int count = 0;
  const auto store = node("store");
  store->create_service<SafetyCheck>("get", [&](const SafetyCheck::Request& /*request*/) {
    return SafetyCheck::Response().set__allowed(count > 0);
  });
  store->create_subscription<Int32>(
      "set", [&](const Int32& value) { count = is_fixed ? count + 1 : value.data; });
  for (const char* name : {"first", "second"}) {
    const auto user = node(name);
    user->create_wall_timer(10ms, [get = user->create_client<SafetyCheck>("get"),
                                   set = user->create_publisher<Int32>("set")] {
      get.call(SafetyCheck::Request(), [set](const SafetyCheck::Response& old) {
        set.publish(number(old.allowed ? 2 : 1));
      });
    });
    S::sleep_for(1ms);
  }
  S::sleep_for(15ms);
  EXPECT_EQ(count, 2);
}

// NOLINTEND(readability-identifier-naming)

}  // namespace
}  // namespace rehearse::test
