#include "rehearse/scenario/internal/report.hpp"

#include <algorithm>
#include <ranges>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "rehearse/kernel/spelling.hpp"
#include "rehearse/scenario/internal/diagnosis.hpp"

namespace rehearse {
namespace {

size_t count_complaints(const Target& target, const Event& event) {
  return std::ranges::count_if(target.explain(event),
                               [](const Finding& finding) { return !finding.complaint.empty(); });
}

/// Says so if a match lies before `first`, where the verb was not looking.
std::string mention_passed_match(const Target& target, size_t first) {
  for (size_t index = first; index-- > 0;) {
    const Event& event = target.stream().events()[index];
    if (!target.accepts(event)) continue;
    return fmt::format("\nAn earlier one matches, {}, but it is before the cursor or .since.",
                       identify(event));
  }
  return "";
}

/// Whether `next` is only the supervisor's log line for `event`.
bool is_logged_by(const Event* event, const Event* next) {
  return event->kind == EventKind::Lifecycle && next->seq == event->seq + 1 &&
         next->name == "/rosout" &&
         to_text(*next).find(fmt::format("\"{}: ", event->name)) != std::string::npos;
}

/// They have places of their own, since there may be more nodes than topics.
std::vector<const Event*> last_lifecycle_events(const EventLog& log) {
  constexpr size_t most_events = 6;
  std::vector<const Event*> events;
  for (const Stream& stream : log.streams()) {
    if (stream.kind() != EventKind::Lifecycle) continue;
    for (const Event& event : stream.events() | std::views::reverse | std::views::take(most_events))
      events.push_back(&event);
  }
  std::ranges::sort(events, std::greater(), &Event::seq);
  events.resize(std::min(events.size(), most_events));
  return events;
}

}  // namespace

std::string noun_for(EventKind kind) {
  if (kind == EventKind::Rejected) return "rejected goal";
  if (kind == EventKind::Feedback) return "feedback message";
  if (kind == EventKind::Lifecycle) return "lifecycle event";
  return std::string(to_text(kind));
}

std::string identify(const Event& event) {
  return fmt::format("[seq {}] at {}", event.seq, format_instant(event.time));
}

std::string list_events(const std::vector<const Event*>& events) {
  size_t seq_width = 0;
  size_t name_width = 0;
  for (const Event* event : events) {
    seq_width = std::max(seq_width, std::to_string(event->seq).size());
    name_width = std::max(name_width, event->name.size());
  }
  std::string text;
  for (const Event* event : events) {
    text += (text.empty() ? "  " : "\n  ") + to_text(*event, seq_width, name_width);
  }
  return text;
}

std::string report_last_events(const EventLog& log) {
  constexpr size_t most_events = 12;
  std::vector<const Event*> events;
  // Each round takes one more from every stream, so quiet streams are not crowded out.
  for (size_t age = 1; age <= most_events && events.size() < most_events; ++age) {
    std::vector<const Event*> round;
    for (const Stream& stream : log.streams()) {
      const size_t size = stream.events().size();
      // Every rclcpp node announces each parameter that it declares.
      if (stream.name() == "/parameter_events" && !stream.is_kept()) continue;
      if (stream.kind() == EventKind::Lifecycle) continue;
      if (size >= age && (age == 1 || stream.name() != "/clock")) {
        round.push_back(&stream.events()[size - age]);
      }
    }
    std::ranges::sort(round, std::greater(), &Event::seq);
    round.resize(std::min(round.size(), most_events - events.size()));
    events.insert(events.end(), round.begin(), round.end());
  }
  std::ranges::copy(last_lifecycle_events(log), std::back_inserter(events));
  if (events.empty()) return "There were no events.";
  std::ranges::sort(events, {}, &Event::seq);
  events.erase(std::ranges::unique(events, is_logged_by).begin(), events.end());
  return "Last events:\n" + list_events(events);
}

std::string report_findings(const Target& target, const Event& event) {
  constexpr size_t most_rows = 20;
  constexpr size_t widest_column = 40;
  std::vector<Finding> findings = target.explain(event);
  const size_t total = findings.size();
  findings.resize(std::min(total, most_rows));
  size_t path_width = 0;
  size_t value_width = 0;
  for (const Finding& finding : findings) {
    path_width = std::max(path_width, finding.path.size());
    if (finding.value.size() <= widest_column) {
      value_width = std::max(value_width, finding.value.size());
    }
  }
  std::vector<std::string> rows;
  rows.reserve(findings.size() + 1);
  for (const Finding& finding : findings) {
    rows.push_back(fmt::format("  {:{}}{:{}}   {}", finding.path,
                               path_width == 0 ? 0 : path_width + 2, finding.value, value_width,
                               finding.complaint.empty() ? "ok" : finding.complaint));
  }
  if (total > most_rows) rows.push_back(fmt::format("  ... {} more", total - most_rows));
  return fmt::format("{}", fmt::join(rows, "\n"));
}

std::string report_nan(const Target& target, const Event& event) {
  return fmt::format(
      " cannot tell, since a number that it compares is NaN\n\nCondition: {}\nThe {} {}:\n{}",
      target.requirement(), noun_for(event.kind), identify(event), report_findings(target, event));
}

std::string report_no_match(const RosGraph& graph, const Target& target, size_t first) {
  const Stream& stream = target.stream();
  const std::string noun = noun_for(stream.kind());
  const Event* closest = nullptr;
  size_t fewest = SIZE_MAX;
  size_t candidates = 0;
  for (size_t index = first; index < stream.events().size(); ++index) {
    const Event& event = stream.events()[index];
    if (!target.concerns(event)) continue;
    ++candidates;
    if (const size_t complaints = count_complaints(target, event); complaints <= fewest) {
      fewest = complaints;
      closest = &event;
    }
  }

  if (closest != nullptr) {
    return fmt::format(
        "{}, {}:\n{}{}",
        candidates == 1 ? "The only " + noun : "Closest of " + count_of(candidates, noun),
        identify(*closest), report_findings(target, *closest), mention_passed_match(target, first));
  }
  if (stream.events().empty()) {
    if (stream.kind() == EventKind::Lifecycle) return "The node has never been started.";
    if (stream.kind() == EventKind::Fault) return "No link fault has struck there.";
    return fmt::format("There was no {}. {}", noun, explain_silence(graph, stream));
  }
  return fmt::format("There was no new {}{}.{}", noun, target.goal ? " for that goal" : "",
                     mention_passed_match(target, first));
}

}  // namespace rehearse
