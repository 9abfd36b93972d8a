#include "rehearse/ros/internal/transforms.hpp"

#ifdef REHEARSE_TF2

#include <fmt/format.h>
#include <tf2_msgs/msg/tf_message.hpp>

#include "rehearse/distribution/internal/tf2.hpp"
#include "rehearse/message/print.hpp"
#include "rehearse/ros/internal/frame_links.hpp"
#include "rehearse/scenario/verbs/topics.hpp"

namespace rehearse::ros {

using geometry_msgs::msg::TransformStamped;
using tf2_msgs::msg::TFMessage;

struct Transforms::State {
  /// A topic, and how much of it is in the buffer.
  struct Feed {
    const char* topic;
    bool is_static;
    const Stream* stream = nullptr;
    size_t next = 0;

    [[nodiscard]] const Event* head() const {
      return next < stream->events().size() ? &stream->events()[next] : nullptr;
    }
  };

  /// Puts the earliest message that is not in the buffer there. Returns null if there is none.
  const Event* take_next() {
    Feed& feed = *std::ranges::min_element(feeds, {}, [](const Feed& each) {
      return each.head() != nullptr ? each.head()->seq : UINT64_MAX;
    });
    const Event* event = feed.head();
    if (event == nullptr) return nullptr;
    ++feed.next;
    for (const TransformStamped& each : event->payload.as<TFMessage>().transforms) {
      if (buffer.setTransform(each, "a node", feed.is_static))
        links.note(each, *event, feed.is_static);
    }
    last_seq = event->seq;
    return event;
  }

  std::array<Feed, 2> feeds{{{"/tf", false}, {"/tf_static", true}}};
  tf2::BufferCore buffer;
  FrameLinks links;
  uint64_t last_seq = 0;
  TFMessage latched;
};

void Transforms::publish(const TransformStamped& transform, bool is_static,
                         const PublishOptions& options, const Location& where) {
  if (transform.header.frame_id.empty() || transform.child_frame_id.empty() ||
      transform.header.frame_id == transform.child_frame_id) {
    throw UsageError("a transform needs two frames, with different names");
  }
  if (!is_static)
    return TopicVerbs::publish("/tf", TFMessage().set__transforms({transform}), options, where);
  auto& all = state().latched.transforms;
  std::erase_if(all, [&](const TransformStamped& old) {
    return old.child_frame_id == transform.child_frame_id;
  });
  all.push_back(transform);
  PublishOptions latching = options;
  if (!latching.qos) latching.qos = Qos::latched();
  TopicVerbs::publish("/tf_static", state().latched, latching, where);
}

TransformStamped Transforms::expect(Verb& verb, const std::string& parent, const std::string& child,
                                    const Condition& condition, const WaitOptions& options) {
  State& tree = state();
  verb.start_timeout(options.timeout);
  condition->check(Shape(type_of<geometry_msgs::msg::Transform>()), "");
  for (State::Feed& feed : tree.feeds)
    feed.stream = &verb.bind(message<TFMessage>(feed.topic), "/").stream();

  const Mark start{verb.run().bus().log().last_seq()};
  std::optional<TransformStamped> latest;
  std::string problem;
  const auto holds = [&] {
    problem.clear();
    latest.reset();
    if (tree.last_seq <= options.since.seq) {
      problem = "No new transform was published.";
      return false;
    }
    if (!tree.buffer.canTransform(parent, child, tf2::TimePointZero, &problem)) return false;
    problem = tree.links.explain_if_outdated(verb.run(), parent, child, options.since, start);
    if (!problem.empty()) return false;
    latest = tree.buffer.lookupTransform(parent, child, tf2::TimePointZero);
    return condition->test(FieldValue(AnyMessage(latest->transform)));
  };
  // What came before the verb counts only as it stands now. After that each message counts.
  while (tree.take_next() != nullptr) continue;
  bool is_found = holds();
  if (is_found || verb.wait([&] {
        while (!is_found && tree.take_next() != nullptr) is_found = holds();
        return is_found;
      })) {
    return *latest;
  }
  verb.fail_on_timeout(fmt::format(
      "Expected, in \"{}\": {}\n{}\n{}", parent,
      condition.is_anything() ? "any transform" : condition->describe(""),
      latest ? "The latest: " + to_text(FieldValue(AnyMessage(latest->transform))) : problem,
      tree.buffer.allFramesAsString()));
}

Transforms::State& Transforms::state() {
  if (!state_) state_ = std::make_unique<State>();
  return *state_;
}

#else

namespace rehearse::ros {

using geometry_msgs::msg::TransformStamped;

struct Transforms::State {};

Transforms::State& Transforms::state() {
  if (!state_) throw UsageError("it needs tf2, and Rehearse was built without");
  return *state_;
}

void Transforms::publish(const TransformStamped& /*transform*/, bool /*is_static*/,
                         const PublishOptions& /*options*/, const Location& /*where*/) {
  state();
}

TransformStamped Transforms::expect(Verb& /*verb*/, const std::string& /*parent*/,
                                    const std::string& /*child*/, const Condition& /*condition*/,
                                    const WaitOptions& /*options*/) {
  state();
  return TransformStamped();
}

#endif

Transforms::Transforms() = default;
Transforms::~Transforms() = default;

}  // namespace rehearse::ros
