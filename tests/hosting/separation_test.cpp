// Each launch is a process of its own, and what it publishes is seen however rclcpp delivers it.

#include "hosting/nodes.hpp"

namespace rehearse::test {
namespace {

using namespace robot;

/// A node with intra-process communication on.
class Composed : public Bare {
 public:
  Composed(const std::string& name, const std::function<void(Bare&)>& fit_out)
      : Bare(name, fit_out, rclcpp::NodeOptions().use_intra_process_comms(true)) {}
};

Hosted<Composed> composed(const std::string& name, const std::function<void(Bare&)>& fit_out) {
  return Scenario::launch<Composed>({}, name, fit_out);
}

void relay_through_itself(Bare& node) {
  node.relay("in", "mid");
  node.relay("mid", "out");
}

void relay_if_subscribed(Bare& node) {
  node.subscribe("in", [out = node.advertise("out")](const Int32& in) {
    if (out->get_subscription_count() > 0) out->publish(in);
  });
}

SIM_FAILURE(ALateRefutationSeesAnIntraProcessPublisher, "there was a message") {
  composed("guard", [](Bare& node) { node.relay("in", "alarm"); });
  publish("/in", number(1));
  refute_message<Int32>("/alarm");
}

SIM(IntraProcessMessagesAreNotCopiedAndComeOnce) {
  std::vector<const Int32*> sent;
  std::vector<const Int32*> received;
  watch<Int32>("/mid");
  composed("pipeline", [&](Bare& node) {
    // The publisher is made first, while it has no subscription in its process.
    const auto mid = node.advertise("mid");
    node.keep(node.create_subscription<Int32>(
        "mid", 10, [&](std::shared_ptr<const Int32> in) { received.push_back(in.get()); }));
    node.subscribe("in", [&, mid](const Int32& in) {
      auto message = std::make_unique<Int32>(in);
      sent.push_back(message.get());
      mid->publish(std::move(message));
    });
  });
  publish("/in", number(1));
  expect("/mid", data(1));
  EXPECT_EQ(received, sent);
}

SIM_FAILURE(ALateRefutationCannotTellWhatStayedInAProcess, "cannot tell",
            "node /pipeline found no subscriber in another process") {
  composed("pipeline", relay_through_itself);
  publish("/in", number(1));
  refute_message<Int32>("/mid");
}

SIM_FAILURE(ALateRefutationCannotTellWhatWasHeldBack, "may have held a message back",
            "Call watch first") {
  bare("lazy", relay_if_subscribed);
  publish("/in", number(1));
  refute_message<Int32>("/out");
}

SIM_FAILURE(NorCanALateNever, "never \"/out\" cannot tell", "held a message back") {
  bare("lazy", relay_if_subscribed);
  publish("/in", number(1));
  never(message<Int32>("/out"));
}

SIM_FAILURE(NorCanLateMessages, "messages \"/out\" cannot tell", "held a message back") {
  bare("lazy", [](Bare& node) {
    node.subscribe("in", [&node, out = node.advertise("out")](const Int32& in) {
      if (node.count_subscribers("out") > 0) out->publish(in);
    });
  });
  publish("/in", number(1));
  messages<Int32>("/out");
}

SIM(WhatWasHeldBackBeforeAMarkOrTheCursorDoesNotMatter) {
  bare("lazy", relay_if_subscribed);
  publish("/in", number(1));
  refute_message<Int32>("/out", {.since = mark()});
  publish("/in", number(2));
  expect("/out", data(2));
  refute_message("/out");
}

SIM_FAILURE(WhatWasHeldBackJustAfterAMarkDoes, "held a message back") {
  bare("lazy", [](Bare& node) {
    node.every(1s, [out = node.advertise("out")] {
      if (out->get_subscription_count() > 0) out->publish(number(1));
    });
  });
  const Mark start = mark();
  sleep_for(1.5s);
  refute_message<Int32>("/out", {.since = start});
}

SIM(ALinkFaultStrikesBetweenTwoIntraProcessLaunches) {
  watch<Int32>("/out");
  composed("a", [](Bare& node) { node.relay("in", "mid"); });
  composed("b", [](Bare& node) { node.relay("mid", "out"); });
  const InjectedFault drop = inject("/mid", LinkFault::drop(), {.times = 1});
  publish("/in", number(1));
  publish("/in", number(2));
  expect_next("/out", data(2));
  EXPECT_EQ(drop.strikes(), 1U);
}

SIM_FAILURE(ALinkFaultInsideAProcessFails,
            "cannot strike \"/mid\" from node /pipeline to node /pipeline") {
  watch<Int32>("/mid");
  composed("pipeline", relay_through_itself);
  inject("/mid", LinkFault::drop());
  publish("/in", number(1));
  expect<Int32>("/out");
}

SIM(ACrashedIntraProcessSubscriberLeavesAWatchItsMessages) {
  const auto make = [](const char* name, const std::function<void(Bare&)>& fit_out) {
    return adopt(std::make_shared<Composed>(name, fit_out));
  };
  watch<Int32>("/mid");
  make("a", [](Bare& node) { node.relay("in", "mid"); });
  make("b", [](Bare& node) { node.relay("mid", "out"); }).inject(Fault::crash());
  composed("c", [](Bare& node) { node.relay("mid", "out"); }).inject(Fault::crash());
  sleep_for(1min);
  publish("/in", number(1));
  expect("/mid", data(1));
}

SCENARIO(Hosting, OnlyALaunchsOwnPublicationsAreLocal) {
  watch<Int32>("/heard");
  bare("a", [](Bare& node) { node.relay("to_a", "shared"); });
  bare("b", [](Bare& node) {
    rclcpp::SubscriptionOptions options;
    options.ignore_local_publications = true;
    node.relay("shared", "heard", 10, options);
    node.relay("to_b", "shared");
  });
  watch<Int32>("/shared");
  publish("/to_b", number(1));
  expect("/shared", data(1));
  publish("/to_a", number(2));
  expect_next("/heard", data(2));
}

SIM(DomainsDoNotHearOneAnother) {
  const auto context = std::make_shared<rclcpp::Context>();
  context->init(0, nullptr, rclcpp::InitOptions().auto_initialize_logging(false));
  rclcpp::InitOptions options;
  options.auto_initialize_logging(false).set_domain_id(context->get_domain_id() + 7);
  const auto far_context = std::make_shared<rclcpp::Context>();
  far_context->init(0, nullptr, options);
  const auto make = [](const char* name, const rclcpp::Context::SharedPtr& its_context) {
    return adopt(std::make_shared<Bare>(
        name, [](Bare& node) { node.relay("in", "out"); },
        rclcpp::NodeOptions().context(its_context)));
  };
  const auto near = make("near", context);
  const auto far = make("far", far_context);
  publish("/in", number(1));
  expect_count<Int32>("/out", 1, {.exactly = true});
  EXPECT_THAT(far->get_node_names(), ElementsAre("/far"));
  EXPECT_THAT(near->get_node_names(), testing::Not(testing::Contains("/far")));
  EXPECT_EQ(far->count_publishers("/in"), 0U);
  EXPECT_EQ(far->count_subscribers("/in"), 1U);
  EXPECT_TRUE(far->get_topic_names_and_types().contains("/out"));
  EXPECT_STREQ(far->advertise("more")->get_topic_name(), "/more");
}

SCENARIO(Sim, ALoopOnTheGraphLetsTimePass, .world = World::Sim, .hang_limit = 10s) {
  bare("patient", [](Bare& node) {
    node.start_thread(
        [&node, out = node.advertise("out"), client = node.create_client<SafetyCheck>("check")] {
          while (out->get_subscription_count() == 0) continue;
          while (node.count_publishers("in") == 0) continue;
          while (!client->service_is_ready()) continue;
          out->publish(number(1));
        });
  });
  sleep_for(1s);
  watch<Int32>("/out");
  sleep_for(1s);
  publish("/in", number(1), {.subscribers = 0});
  sleep_for(1s);
  mock_service<SafetyCheck>("/check", SafetyCheck::Response());
  expect("/out");
}

}  // namespace
}  // namespace rehearse::test
