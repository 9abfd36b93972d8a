#pragma once

#include <map>
#include <string>

#include "rehearse/bag/recorder.hpp"
#include "rehearse/bus/graph.hpp"
#include "rehearse/events/event.hpp"

namespace rehearse {

inline constexpr const char* lifecycle_topic = "/rehearse/lifecycle";
inline constexpr const char* fault_topic = "/rehearse/fault";
inline constexpr const char* failure_topic = "/rehearse/failure";

/// Records events as rosbag2 would. A call goes to `<service>/_service_event`, and an action's
/// traffic to the topics under `<action>/_action/`, and the rest to the topics above. A
/// message's sequence is its event's seq.
class EventWriter {
 public:
  explicit EventWriter(const RosGraph& graph) : graph_(graph) {}

  /// Throws what the recorder does.
  void write(Recorder& recorder, const Event& event, Duration time);

 private:
  const MessageType& wrapper(const std::string& name, const std::vector<const MessageType*>& parts);

  const RosGraph& graph_;
  std::map<std::string, const MessageType*> wrappers_;
};

}  // namespace rehearse
