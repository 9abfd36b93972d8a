#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>

#include "rehearse/topology/topology.hpp"

namespace rehearse {
namespace {

/// Mermaid reads HTML, Markdown, formulas and icons in a label, so all punctuation that it could
/// take for those is written as a character code.
std::string as_label(std::string_view text) {
  const auto is_letter = [&](size_t at) {
    return at < text.size() && std::isalnum(static_cast<unsigned char>(text[at])) != 0;
  };
  std::string label;
  for (size_t at = 0; at < text.size(); ++at) {
    const auto code = static_cast<unsigned char>(text[at]);
    const bool is_inner = at > 0 && is_letter(at - 1) && is_letter(at + 1);
    if (is_letter(at) || code >= 0x80 || code == '/' || code == ',' || (code == '_' && is_inner) ||
        (code == ' ' && at > 0 && is_letter(at + 1) &&
         !text.substr(0, at).ends_with("direction"))) {
      label += text[at];
    } else {
      label += fmt::format("#{};", code);
    }
  }
  return label.empty() ? " " : label;
}

enum class Outline : uint8_t { Node, Outsider, Topic, Service, Resource, Executor };

class Flowchart {
 public:
  /// Returns its id. A box keeps the note that it was first given.
  std::string box(Outline outline, const std::string& name, const std::string& note = "") {
    static constexpr std::array<std::pair<const char*, const char*>, 6> brackets{
        {{"[", "]"}, {"[[", "]]"}, {"([", "])"}, {"{{", "}}"}, {"[/", "/]"}, {"[(", ")]"}}};
    const auto [entry, is_new] = ids_.try_emplace({outline, name}, fmt::format("n{}", ids_.size()));
    if (is_new) {
      const auto [open, close] = brackets.at(static_cast<size_t>(outline));
      // A `<br>` would make Mermaid decode the label early, and then find formulas and icons in it.
      boxes_ += fmt::format("  {}{}\"{}{}\"{}\n", entry->second, open, as_label(name),
                            note.empty() ? "" : " (" + as_label(note) + ")", close);
    }
    return entry->second;
  }

  std::string box_of(const Relation& relation) {
    return box(relation.is_of_the_test ? Outline::Outsider : Outline::Node, relation.node);
  }

  void arrow(const std::string& from, std::string_view line, const std::string& to) {
    const std::string text = fmt::format("  {} {} {}\n", from, line, to);
    if (drawn_.insert(text).second) arrows_ += text;
  }

  [[nodiscard]] std::string text() const { return "flowchart LR\n" + boxes_ + arrows_; }

 private:
  std::map<std::pair<Outline, std::string>, std::string> ids_;
  std::set<std::string> drawn_;
  std::string boxes_;
  std::string arrows_;
};

void draw_bring_up(Flowchart& chart, const Relation& relation) {
  using enum Relation::Kind;
  if (relation.kind > Consumes && relation.is_of_the_test) return;
  const std::string node = chart.box_of(relation);
  const auto other = [&](Outline outline) { return chart.box(outline, relation.name); };
  switch (relation.kind) {
    case DependsOn: return chart.arrow(other(Outline::Node), "-->", node);
    case AwaitsReady: return chart.arrow(other(Outline::Node), "-- ready -->", node);
    case RunsOn: return chart.arrow(other(Outline::Executor), "-. runs .->", node);
    case Staffs: return chart.arrow(node, "-. provides .->", other(Outline::Executor));
    case Provides: return chart.arrow(node, "-. provides .->", other(Outline::Resource));
    case Borrows: return chart.arrow(other(Outline::Resource), "-. lent .->", node);
    case Consumes: return chart.arrow(other(Outline::Resource), "-. consumed .->", node);
    default: return;
  }
}

void draw_dataflow(Flowchart& chart, const Relation& relation,
                   const std::set<std::string>& called) {
  using enum Relation::Kind;
  if (relation.kind < Publishes || (relation.kind == Serves && !called.contains(relation.name)))
    return;
  const bool is_topic = relation.kind <= Subscribes;
  const std::string node = chart.box_of(relation);
  const std::string channel =
      chart.box(is_topic ? Outline::Topic : Outline::Service, relation.name, relation.type);
  const bool is_sender = relation.kind == Publishes || relation.kind == Calls;
  chart.arrow(is_sender ? node : channel, is_topic ? "-->" : "-.->", is_sender ? channel : node);
}

}  // namespace

std::string diagram(const Topology& topology, View view) {
  Flowchart chart;
  std::set<std::string> called;
  for (const Relation& relation : topology) {
    if (relation.kind == Relation::Kind::Calls) called.insert(relation.name);
    if (relation.kind != Relation::Kind::Is) continue;
    chart.box(Outline::Node, relation.node, view == View::BringUp ? relation.name : "");
  }
  for (const Relation& relation : topology) {
    view == View::BringUp ? draw_bring_up(chart, relation) : draw_dataflow(chart, relation, called);
  }
  return chart.text();
}

}  // namespace rehearse
