#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <map>
#include <ostream>
#include <set>
#include <sstream>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "rehearse/bag/patterns.hpp"
#include "rehearse/kernel/error.hpp"
#include "rehearse/kernel/spelling.hpp"
#include "rehearse/kernel/text.hpp"
#include "rehearse/message/print.hpp"
#include "rehearse/topology/topology.hpp"

namespace rehearse {
namespace {

enum class Family : uint8_t { Topic, Service, Resource, Executor };

/// Nodes that use a name in the same way.
struct Party {
  const Relation* like;
  std::set<std::string> nodes;

  [[nodiscard]] std::string names() const { return fmt::to_string(fmt::join(nodes, ", ")); }
};

/// Those that offer something under a name, and those that need it.
struct Meeting {
  std::vector<Party> givers;
  std::vector<Party> takers;
};

using Meetings = std::map<std::pair<Family, std::string>, Meeting>;

void join_party(std::vector<Party>& parties, const Relation& relation) {
  auto found = std::ranges::find_if(parties, [&](const Party& party) {
    return party.like->type == relation.type && party.like->qos == relation.qos &&
           party.like->is_of_the_test == relation.is_of_the_test;
  });
  if (found == parties.end()) found = parties.insert(found, {&relation, {}});
  found->nodes.insert(relation.node);
}

Meetings gather(const Topology& topology) {
  using enum Relation::Kind;
  Meetings meetings;
  for (const Relation& relation : topology) {
    const Relation::Kind kind = relation.kind;
    if (kind < RunsOn) continue;
    Family family = Family::Service;
    if (kind <= Subscribes) family = Family::Topic;
    if (kind <= Consumes) family = Family::Resource;
    if (kind <= Staffs) family = Family::Executor;
    Meeting& meeting = meetings[{family, relation.name}];
    const bool gives = kind == Staffs || kind == Provides || kind == Publishes || kind == Serves;
    join_party(gives ? meeting.givers : meeting.takers, relation);
  }
  return meetings;
}

/// Empty if they are all of the test.
std::string names_under_test(const std::vector<Party>& parties) {
  Party all{};
  for (const Party& party : parties) {
    if (!party.like->is_of_the_test) all.nodes.insert(party.nodes.begin(), party.nodes.end());
  }
  return all.names();
}

void find_loose_ends(Family family, const std::string& name, const Meeting& meeting,
                     std::vector<LintFinding>& findings) {
  static constexpr std::array<std::array<const char*, 3>, 4> wording{
      {{"unwritten", "read", "publishes it"},
       {"unserved", "called", "serves it"},
       {"unprovided", "needed", "provides it"},
       {"unprovided", "the executor is needed", "gives it a thread"}}};
  if (const std::string takers = names_under_test(meeting.takers);
      meeting.givers.empty() && !takers.empty()) {
    const auto [rule, use, lack] = wording.at(static_cast<size_t>(family));
    findings.push_back({rule, name, fmt::format("{} by {}, and nobody {}", use, takers, lack)});
  }
  if (const std::string givers = names_under_test(meeting.givers);
      family == Family::Topic && meeting.takers.empty() && !givers.empty()) {
    findings.push_back(
        {"unread", name, fmt::format("published by {}, and nobody reads it", givers)});
  }
}

void find_mismatches(Family family, const std::string& name, const Meeting& meeting,
                     std::vector<LintFinding>& findings) {
  for (const Party& taker : meeting.takers) {
    // A scenario opens a stronger publisher beside its first if a subscriber turns out to need one.
    const bool hears_the_test = std::ranges::any_of(meeting.givers, [&](const Party& giver) {
      return giver.like->is_of_the_test && !find_conflict(giver.like->qos, taker.like->qos);
    });
    for (const Party& giver : meeting.givers) {
      const std::optional<QosConflict> conflict = find_conflict(giver.like->qos, taker.like->qos);
      if (giver.like->type != taker.like->type) {
        findings.push_back({"type", name,
                            fmt::format("it is {} to {}, but {} to {}", giver.like->type,
                                        giver.names(), taker.like->type, taker.names())});
      } else if (family == Family::Topic && conflict &&
                 !(giver.like->is_of_the_test && hears_the_test)) {
        findings.push_back(
            {"qos", name,
             fmt::format("the {} is {} from {}, but {} is needed by {}", conflict->policy,
                         conflict->offered, giver.names(), conflict->requested, taker.names())});
      }
    }
  }
}

/// An entry of an allow list.
struct Allowance {
  explicit Allowance(std::string_view entry) : pattern(trim(entry)) {
    const size_t colon = entry.find(':');
    if (colon == std::string_view::npos) return;
    rule = trim(entry.substr(0, colon));
    pattern = trim(entry.substr(colon + 1));
    const std::vector<std::string> rules{"unwritten",  "unread", "unserved",
                                         "unprovided", "type",   "qos"};
    if (std::ranges::count(rules, rule) > 0) return;
    throw UsageError(fmt::format("{} is not a rule of lint.{} The rules are {}.", quote(rule),
                                 did_you_mean(rule, rules), fmt::join(rules, ", ")));
  }

  [[nodiscard]] bool covers(const LintFinding& finding) const {
    return (rule.empty() || rule == finding.rule) && matches_any({pattern}, finding.name);
  }

  std::string rule;
  std::string pattern;
};

}  // namespace

std::string to_text(const LintFinding& finding) {
  return fmt::format("{}:{}: {}", finding.rule, finding.name, finding.text);
}

std::ostream& operator<<(std::ostream& out, const LintFinding& finding) {
  return out << to_text(finding);
}

std::vector<LintFinding> lint(const Topology& topology, const std::vector<std::string>& allow) {
  const std::vector<Allowance> allowances(allow.begin(), allow.end());
  std::vector<LintFinding> findings;
  for (const auto& [key, meeting] : gather(topology)) {
    find_loose_ends(key.first, key.second, meeting, findings);
    find_mismatches(key.first, key.second, meeting, findings);
  }
  std::erase_if(findings, [&](const LintFinding& finding) {
    return std::ranges::any_of(allowances, [&](const auto& each) { return each.covers(finding); });
  });
  return findings;
}

std::string lint_report(const std::vector<LintFinding>& findings) {
  std::string text;
  for (const LintFinding& finding : findings) text += to_text(finding) + "\n";
  return text + (findings.empty() ? "No findings" : count_of(findings.size(), "finding")) + ".\n";
}

std::vector<std::string> read_allow_list(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file || std::filesystem::is_directory(path))
    throw UsageError(fmt::format("cannot read the allow list {}", path));
  std::ostringstream bytes;
  bytes << file.rdbuf();
  const std::string text = bytes.str();
  if (text.find('\0') != std::string::npos)
    throw UsageError(fmt::format("{} is not UTF-8 text. If it is UTF-16, save it as UTF-8.", path));
  std::vector<std::string> entries;
  for (const std::string_view line : lines_of(text)) {
    if (const std::string_view entry = trim(line.substr(0, line.find('#'))); !entry.empty())
      entries.emplace_back(entry);
  }
  return entries;
}

}  // namespace rehearse
