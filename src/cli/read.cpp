// `cat` and `diff`.

#include <unistd.h>

#include <algorithm>

#include <fmt/format.h>

#include "rehearse/cli/commands.hpp"
#include "rehearse/cli/json.hpp"
#include "rehearse/cli/selection.hpp"
#include "rehearse/cli/terminal.hpp"
#include "rehearse/kernel/spelling.hpp"
#include "rehearse/topology/recorded.hpp"
#include "rehearse/topology/routes.hpp"

namespace rehearse::cli {
namespace {

CompareSide side_of(const Bag& bag, const char* label, const std::vector<std::string>& names) {
  CompareSide side{bag, label, {}};
  for (const std::string& name : names) side.topics[name] = name;
  BagReader reader = bag.messages({names});
  if (const BagMessage* first = reader.next()) side.origin = first->time;
  return side;
}

}  // namespace

int cat(const std::string& path, const Selection& selection) {
  Progress progress;
  const Bag bag(path, {.types = selection.types, .on_progress = progress.reporter("Reading")});
  if (isatty(STDOUT_FILENO) == 1) progress.hide();
  const std::vector<std::string> names = select(topic_names(bag), selection, path);
  require_definitions(bag, names);
  std::string line;
  for (const BagMessage& message : bag.messages({names})) {
    line = R"({"topic":)";
    append_json(message.topic->name, line);
    line += fmt::format(R"(,"time":{},"data":)", message.time.count());
    append_json(FieldValue(message.decode()), line);
    print(line += "}\n");
  }
  progress.clear();
  if (const auto truncation = bag.truncation()) complain(*truncation);
  return 0;
}

int diff(const std::string& first, const std::string& second, const Selection& selection,
         const Tolerances& tolerances, bool allow_truncated) {
  Progress progress;
  const Bag a(first, {.types = selection.types, .on_progress = progress.reporter("Reading A")});
  const Bag b(second, {.types = selection.types, .on_progress = progress.reporter("Reading B")});
  std::vector<std::string> names = topic_names(a);
  std::ranges::copy(topic_names(b), std::back_inserter(names));
  names = select(names, selection, "either bag");
  // They say how the nodes are wired, and not what they did.
  for (const char* wiring : {topology_topic, route_topic, detour_topic}) {
    if (selection.topics.empty()) std::erase(names, wiring);
  }
  const Comparison comparison = compare(side_of(a, "A", names), side_of(b, "B", names), tolerances);
  progress.clear();

  const std::optional<std::string> truncation = a.truncation() ? a.truncation() : b.truncation();
  if (truncation && comparison.report.empty() && !allow_truncated) {
    throw BagError(*truncation +
                   ". What is there is the same. To accept that, pass --allow-truncated.");
  }
  if (truncation) complain(*truncation);
  if (comparison.report.empty()) {
    print(fmt::format("The bags are the same, in {}.\n", count_of(comparison.matched, "message")));
    return 0;
  }
  print(printable(fmt::format("A: {}\nB: {}\n\n{}\n", first, second, comparison.report)));
  return 1;
}

}  // namespace rehearse::cli
