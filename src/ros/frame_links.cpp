#include "rehearse/ros/internal/frame_links.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "rehearse/bus/stamp.hpp"

namespace rehearse::ros {
namespace {

/// tf2 ignores a slash before a frame's name.
std::string without_slash(const std::string& frame) {
  return frame.starts_with('/') ? frame.substr(1) : frame;
}

bool is_gone(const RosGraph& graph, const Endpoint& publisher, const char* topic) {
  if (!publisher.name.empty()) return !publisher.is_alive || publisher.may_be_dead;
  // The transport could not tell which of the topic's publishers it was.
  return std::ranges::all_of(graph.find(Role::Publisher, topic), [](const Endpoint* each) {
    return each->is_local || each->may_be_dead;
  });
}

}  // namespace

void FrameLinks::Updates::add(Duration time) {
  if (count > 0 && time == last) return;
  if (count++ > 0) longest_gap = std::max(longest_gap, time - last);
  last = time;
}

Duration FrameLinks::Updates::longest_silence() const {
  using namespace std::chrono_literals;
  // That is how much history a tf2 buffer keeps.
  constexpr Duration cache_time = 10s;
  const bool is_periodic = count >= 3;
  return is_periodic ? std::clamp<Duration>(5 * std::min(longest_gap, cache_time), 1s, cache_time)
                     : cache_time;
}

void FrameLinks::note(const geometry_msgs::msg::TransformStamped& transform, const Event& event,
                      bool is_static) {
  const std::string child = without_slash(transform.child_frame_id);
  Link& link = links_[child];
  link.parent = without_slash(transform.header.frame_id);
  link.child = child;
  link.is_static = is_static;
  link.seq = event.seq;
  link.publisher = event.source;
  link.arrivals.add(event.time);
  link.stamps.add(from_stamp(transform.header.stamp));
}

std::vector<const FrameLinks::Link*> FrameLinks::links_to_root(const std::string& frame) const {
  std::vector<const Link*> path;
  // The limit ends a loop of frames.
  for (auto link = links_.find(frame); link != links_.end() && path.size() < links_.size();
       link = links_.find(link->second.parent)) {
    path.push_back(&link->second);
  }
  return path;
}

std::string FrameLinks::explain_if_outdated(Run& run, const std::string& first,
                                            const std::string& second, Mark since,
                                            Mark start) const {
  std::vector<const Link*> chain = links_to_root(first);
  std::vector<const Link*> other_half = links_to_root(second);
  while (!chain.empty() && !other_half.empty() && chain.back() == other_half.back()) {
    chain.pop_back();
    other_half.pop_back();
  }
  chain.insert(chain.end(), other_half.begin(), other_half.end());
  const auto is_new = [&](const Link* link) { return link->seq > since.seq; };
  if (!chain.empty() && std::ranges::none_of(chain, is_new))
    return "No new transform was published between those frames.";

  const RosGraph& graph = run.bus().graph();
  const bool uses_sim_time = run.settings().options.use_sim_time != SimTime::Off;
  const Duration now = uses_sim_time ? run.timekeeper().clock().now() : run.scheduler().now();
  for (const Link* link : chain) {
    const Endpoint& publisher = graph.endpoints()[link->publisher];
    const auto outdated = [&](const std::string& why) {
      return fmt::format(R"(The transform from "{}" to "{}" is out of date: {} {}.)", link->parent,
                         link->child, publisher.owner, why);
    };
    if (link->seq <= start.seq && is_gone(graph, publisher, link->is_static ? "/tf_static" : "/tf"))
      return outdated("published it, and is gone");
    const Updates& updates = uses_sim_time ? link->stamps : link->arrivals;
    if (!link->is_static && now - updates.last > updates.longest_silence())
      return outdated(fmt::format("last updated it {} ago", format_span(now - updates.last)));
  }
  return "";
}

}  // namespace rehearse::ros
