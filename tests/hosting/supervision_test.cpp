// Faults on rclcpp nodes, and such nodes in a supervised graph.

#include <csignal>

#include <std_srvs/srv/trigger.hpp>

#include "hosting/nodes.hpp"
#include "support/workers.hpp"

namespace rehearse::test {
namespace {

using namespace robot;
using std_srvs::srv::Trigger;

/// Publishes from a timer and from a thread of its own, and says goodbye.
class Chatty : public rclcpp::Node {
 public:
  explicit Chatty(const rclcpp::NodeOptions& options) : Node("chatty", options) {
    RCLCPP_INFO(get_logger(), "hello");
    latched_->publish(number(1));
  }
  Chatty(const Chatty&) = delete;
  Chatty& operator=(const Chatty&) = delete;
  ~Chatty() override { by_timer_->publish(number(-1)); }

  static inline std::atomic<int> rounds = 0;

 private:
  int ticks_ = 0;
  rclcpp::Publisher<Int32>::SharedPtr by_timer_ = create_publisher<Int32>("by_timer", 10);
  rclcpp::Publisher<Int32>::SharedPtr by_thread_ = create_publisher<Int32>("by_thread", 10);
  rclcpp::Publisher<Int32>::SharedPtr latched_ =
      create_publisher<Int32>("latched", rclcpp::QoS(1).transient_local());
  rclcpp::TimerBase::SharedPtr timer_ =
      create_wall_timer(10ms, [this] { by_timer_->publish(number(++ticks_)); });
  std::jthread thread_{[this](const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::sleep_for(10ms))
      by_thread_->publish(number(++rounds));
  }};
};

/// Waits for the service "late", which takes the graph listener that all nodes share.
class Seeker : public rclcpp::Node {
 public:
  Seeker() : Node("seeker") {}
  bool seek(Duration patience) { return client_->wait_for_service(patience); }

 private:
  rclcpp::Client<Trigger>::SharedPtr client_ = create_client<Trigger>("late");
  bool is_found_ = seek(1ms);
};

void watch_chatty() {
  Scenario::watch<Int32>("by_timer");
  Scenario::watch<Int32>("by_thread");
}

/// In real time, what was on its way is let through first.
void expect_chatty_to_be_silent() {
  Scenario::settle();
  const Mark since = Scenario::mark();
  for (const char* topic : {"by_timer", "by_thread"})
    Scenario::refute_message(topic, {}, {.since = since});
}

void expect_chatty_to_talk() {
  const Mark since = Scenario::mark();
  for (const char* topic : {"by_timer", "by_thread"})
    Scenario::expect(topic, data(gt(0)), {.since = since});
}

SCENARIO(NodeFaults, AStallHoldsAllItsThreadsAndAStopStillWorks) {
  watch_chatty();
  const auto chatty = launch<Chatty>();
  expect_chatty_to_talk();
  chatty.inject(Fault::stall());
  expect_chatty_to_be_silent();
  chatty.clear_fault();
  expect_chatty_to_talk();

  chatty.inject(Fault::stall());
  chatty.stop();
  EXPECT_TRUE(chatty.has_exited());
}

SCENARIO(NodeFaults, AScenarioCanEndWithANodeStalledOrHogged) {
  watch_chatty();
  launch<Chatty>().inject(Fault::stall());
  launch<Scaler>().inject(Fault::hog(1h));
  expect_chatty_to_be_silent();
}

SCENARIO(NodeFaults, AHogBlocksItsExecutor) {
  watch<Int32>("out");
  const auto scaler = launch<Scaler>();
  const Duration before = now();
  scaler.inject(Fault::hog(400ms));
  publish("in", number(1));
  EXPECT_GE(expect_event(message("out")).time - before, 400ms);
}

SCENARIO(Sim, AHogLeavesANodesOtherThreads) {
  watch_chatty();
  launch<Chatty>().inject(Fault::hog(400ms));
  EXPECT_EQ(expect_event(message("by_timer")).time, 400ms);
  EXPECT_GE(messages<Int32>("by_thread").size(), 40);
}

SCENARIO(NodeFaults, ACrashedNodeVanishesAfterItsLeaseAndARestartBuildsANewOne) {
  watch_chatty();
  const auto observer = launch<Scaler>();
  const auto chatty = launch<Chatty>();
  expect_log("hello");
  expect("by_timer", data(gt(2)));

  chatty.inject(Fault::crash());

  const int rounds = Chatty::rounds;
  eventually(
      [&] {
        return std::ranges::count(observer->get_node_names(), "/chatty") == 0 &&
               observer->count_publishers("by_timer") == 0;
      },
      {.timeout = 21s});
  expect_chatty_to_be_silent();
  refute_message("by_timer", data(-1));
  EXPECT_EQ(Chatty::rounds, rounds);
  EXPECT_THROW((void)chatty.node(), UsageError);

  const Mark since = mark();
  chatty.restart();
  expect_next("by_timer", data(1), {.since = since});
  expect_log("hello", {.since = since});
}

SCENARIO(Sim, ACrashedNodesLatchedMessageAndServicesAreGone) {
  launch<Chatty>().inject(Fault::crash());
  int heard = 0;
  node("late")->create_subscription<Int32>(
      "latched", [&](const Int32& /*message*/) { ++heard; }, Qos::latched());
  const auto scaler = launch<Scaler>();
  const auto client = std::make_shared<rclcpp::AsyncParametersClient>(scaler.node(), "/chatty");
  sleep_for(1s);
  EXPECT_EQ(heard, 0);
  EXPECT_FALSE(client->service_is_ready());
}

SCENARIO(NodeFaults, SpareTheGraphListenerThatANodeStarted) {
  const auto first = launch<Seeker>();
  const auto second = launch<Seeker>({.name = "second"});
  first.inject(Fault::stall());
  std::atomic<bool> is_found = false;
  const std::jthread seeker([&] { is_found = second->seek(amply); });
  sleep_for(briefly);
  mock_service<Trigger>("late", Trigger::Response());
  eventually([&] { return is_found.load(); });
}

SCENARIO(Sim, AHostedProgramCrashesAndIsRestarted) {
  watch<Int32>("out");
  const auto program = launch_executable(RCLCPP_PROGRAM);
  program.inject(Fault::crash());
  publish("in", number(1), {.subscribers = 0});
  program.restart();
  publish("in", number(2));
  EXPECT_THAT(values(messages<Int32>("out")), ElementsAre(4));
}

LIVE(NodeFaults, AHostedProgramCannotBeCrashedInRealTime) {
  watch<Int32>("out");
  EXPECT_EQ(launch_executable(RCLCPP_PROGRAM).inject(Fault::crash()).error(), InjectError::NoShell);
  publish("in", number(1));
  expect("out", data(2));
}

SCENARIO(GraphOfNodes, TakeTheirNamesArgumentsAndOrder) {
  watch<Int32>("result");
  Graph graph;
  graph.node<Managed>("managed");
  graph.node<Scaler>("first", {.deps = {ready("managed")},
                               .remap = {{"out", "middle"}},
                               .ros_arguments = {"-p", "factor:=3"}});
  graph.node<Scaler>("second", {.deps = {ready("first")},
                                .remap = {{"in", "middle"}, {"out", "result"}},
                                .multi_threaded = true});
  auto& supervisor = up(graph);
  EXPECT_EQ(get_state("/managed"), NodeState::Active);
  EXPECT_EQ(get_parameter("/first", "factor"), ParameterValue(3));
  publish("in", number(1));
  expect("result", data(6));

  ASSERT_TRUE(supervisor.teardown());
  expect_sequence({started("first"), started("second"), exited("second"), stopping("first"),
                   exited("managed")});
}

SCENARIO(GraphOfNodes, GoStaleAndAreRestartedAfterACrash) {
  watch_chatty();
  Graph graph;
  auto& chatty = graph.node<Chatty>("chatty", {.beat_timeout = 400ms, .restart = RestartPolicy()});
  auto& supervisor = up(graph);
  chatty.inject(Fault::stall());
  expect_event(stale(chatty));
  chatty.clear_fault();
  expect_event(recovered(chatty));

  chatty.inject(Fault::crash());
  expect_sequence({crashed(chatty), started(chatty), message("by_timer", data(2))});
  refute_message("by_timer", data(-1));
  expect_log("hello");
  expect_log("hello");

  chatty.inject(Fault::stall());
  EXPECT_TRUE(supervisor.teardown());
}

SCENARIO(GraphOfNodes, PauseInPlaceAndTakeAWedge) {
  watch<Int32>("out");
  Graph graph;
  auto& scaler = graph.node<Scaler>("scaler", {.mode = Mode::Pause});
  auto& supervisor = up(graph);
  set_parameter("/scaler", "factor", 5);
  scaler.inject(Fault::wedge());
  EXPECT_FAULT(supervisor.teardown(), "scaler", Kind::ShutdownTimeout, "");
  scaler.clear_fault();
  expect_event(node_event(scaler, Change::Paused));

  publish("in", number(1));
  refute_message("out");
  ASSERT_TRUE(supervisor.start());
  expect("out", data(5));
}

SCENARIO(GraphOfNodes, GiveBackWhatTheyBorrowedWhenTheyCrash) {
  struct Driver : rclcpp::Node {
    explicit Driver(int& port) : Node("driver") { ++port; }
  };
  Graph graph;
  auto& port = graph.resource<int>("port");
  port.provide(0);
  auto& driver = graph.node<Driver>("driver", {}, lend(port));
  EXPECT_THROW(graph.node<Driver>("other", {.remap = {{"a", "b"}}}, lend(port)), UsageError);
  auto& supervisor = up(graph);
  driver.inject(Fault::crash());
  ASSERT_TRUE(supervisor.start());
  ASSERT_TRUE(supervisor.teardown());
  EXPECT_EQ(port.take(), 2);
}

FAILING_SCENARIO(GraphOfNodes, AConstructorThatThrowsFailsTheScenario,
                 SAYS("node /scaler", "a negative factor")) {
  Graph graph;
  graph.node<Scaler>("scaler", {.ros_arguments = {"-p", "factor:=-1"}});
  up(graph);
}

LIVE(GraphOfNodes, RunAsAProcess) {
  watch<Int32>("/r1/out");
  const Process process =
      launch_process({RCLCPP_GRAPH_PROGRAM, "--ros-args", "-r", "__ns:=/r1"}, {.exit_code = 0});
  expect("/r1/out", data(gt(1)), {.timeout = amply});
  eventually(
      [&] {
        return process.output().find("automatic restart of fickle is complete") !=
               std::string::npos;
      },
      {.timeout = amply});
  kill(process.pid(), SIGINT);
  expect_exit(process, {.timeout = amply});
  EXPECT_THAT(process.output(), testing::ContainsRegex("enough.*teardown is complete"));
}

FAILING_SCENARIO(GraphOfNodes, AParameterThatIsNeverDeclaredFailsTheScenario,
                 SAYS("node /scaler", R"("facter", and has not declared it)")) {
  Graph graph;
  graph.node<Scaler>("scaler", {.ros_arguments = {"-p", "facter:=3"}});
  up(graph);
}

SCENARIO(GraphOfNodes, ALifecycleNodeIsWoundDown) {
  struct Motor : rclcpp_lifecycle::LifecycleNode {
    explicit Motor(std::string& steps) : LifecycleNode("motor") {
      const auto note = [&steps](const char* step) {
        return [&steps, step](const rclcpp_lifecycle::State& /*from*/) {
          steps += step;
          return CallbackReturn::SUCCESS;
        };
      };
      register_on_deactivate(note("deactivate "));
      register_on_cleanup(note("cleanup "));
      register_on_shutdown(note("shutdown"));
    }
  };
  std::string steps;
  Graph graph;
  graph.node<Motor>("motor", {}, std::ref(steps));
  ASSERT_TRUE(up(graph).teardown());
  EXPECT_EQ(steps, "deactivate cleanup shutdown");
}

/// Its thread waits for a service that never comes, with no timeout.
struct Hopeful : rclcpp::Node {
  Hopeful() : Node("hopeful") {}
  rclcpp::Client<Trigger>::SharedPtr client = create_client<Trigger>("never");
  std::jthread thread{[this] { client->wait_for_service(); }};
};

SCENARIO(NodeFaults, AWaitForAServiceDoesNotHoldUpTheEndOfANode) {
  const auto hopeful = launch<Hopeful>();
  sleep_for(150ms);
  hopeful.inject(Fault::crash());
  hopeful.restart();
  sleep_for(150ms);
  hopeful.interrupt();
  EXPECT_FALSE(hopeful.is_running());
}

/// Its thread fails the scenario if it ever runs past `rclcpp::ok()`.
struct Brittle : rclcpp::Node {
  Brittle() : Node("brittle") {
    std::thread([] {
      while (rclcpp::ok()) std::this_thread::sleep_for(10ms);
      throw std::runtime_error("it ran again");
    }).detach();
  }
};

SCENARIO(Sim, ACrashedNodeDoesNotRunAsTheScenarioEnds) {
  Graph graph;
  graph.node<Brittle>("brittle");
  up(graph);
  graph["brittle"].inject(Fault::crash());
  launch<Brittle>({.name = "launched"}).inject(Fault::crash());
  rclcpp::on_shutdown([] { std::this_thread::sleep_for(100ms); });
  expect_event(crashed("launched"));
}

/// As Nav2's nodes do, it joins its thread when rclcpp is about to shut down.
struct Tidy : rclcpp::Node {
  Tidy() : Node("tidy") {
    get_node_base_interface()->get_context()->add_pre_shutdown_callback([this] { thread = {}; });
  }
  std::jthread thread{[](const std::stop_token& stop) {
    while (!stop.stop_requested()) std::this_thread::sleep_for(10ms);
  }};
};

SCENARIO(Sim, ACrashedNodeWhoseShutdownWaitsDoesNotHoldUpTheEnd) {
  Graph graph;
  graph.node<Tidy>("tidy");
  up(graph);
  graph["tidy"].inject(Fault::crash());
  launch<Tidy>({.name = "launched"}).inject(Fault::crash());
  expect_event(crashed("launched"));
}

}  // namespace
}  // namespace rehearse::test
