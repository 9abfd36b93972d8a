#include "rehearse/scenario/internal/target.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "rehearse/scenario/internal/report.hpp"

namespace rehearse {
namespace {

/// What is asked of an event besides its stream. Empty if that is nothing.
std::string demands_of(const Target& target) {
  std::string text = target.condition.is_anything() ? "" : target.condition->describe("");
  if (!target.status) return text;
  return fmt::format("goal {}{}{}", to_text(*target.status), text.empty() ? "" : ", ", text);
}

}  // namespace

const Event* Target::scan(size_t& index) const {
  for (const auto& events = stream().events(); index < events.size(); ++index) {
    if (accepts(events[index])) return &events[index];
  }
  return nullptr;
}

const Event* Target::scan_for_refuted(size_t& index) const {
  for (const auto& events = stream().events(); index < events.size(); ++index) {
    if (judge(events[index]) != RuleResult::Fails) return &events[index];
  }
  return nullptr;
}

size_t Target::start(Mark since) const {
  const size_t cursor = goal ? known->goal_cursors[*goal] : known->cursor;
  return since.seq == 0 ? cursor : std::max(cursor, stream().index_after(since.seq));
}

void Target::consume(size_t index) const {
  known->cursor = std::max(known->cursor, index + 1);
  if (const GoalId& id = stream().events()[index].goal; id != GoalId{}) {
    known->goal_cursors[id] = index + 1;
  }
}

std::vector<Finding> Target::explain(const Event& event) const {
  std::vector<Finding> findings;
  if (status) {
    findings.push_back({"goal", std::string(to_text(event.status)),
                        event.status == *status ? "" : fmt::format("is not {}", to_text(*status))});
  }
  if (!condition.is_anything()) condition->explain(FieldValue(event.payload), "", findings);
  return findings;
}

std::string Target::requirement() const {
  const std::string demands = demands_of(*this);
  return demands.empty() ? "any " + noun_for(stream().kind()) : demands;
}

std::string Target::summary() const {
  const std::string demands = demands_of(*this);
  return fmt::format("{} {} \"{}\"{}{}", noun_for(stream().kind()),
                     stream().kind() == EventKind::Lifecycle ? "of" : "on", stream().name(),
                     demands.empty() ? "" : ": ", demands);
}

}  // namespace rehearse
