// `graph` and `lint`.

#include <algorithm>

#include "rehearse/cli/commands.hpp"
#include "rehearse/cli/terminal.hpp"
#include "rehearse/topology/recorded.hpp"

namespace rehearse::cli {

int graph(const std::string& path, View view) {
  const Bag bag(path);
  print(diagram(topology_of(bag), view));
  if (const auto truncation = bag.truncation()) complain(*truncation);
  return 0;
}

int lint(const std::string& path, std::vector<std::string> allow,
         const std::vector<std::string>& allow_files) {
  for (const std::string& file : allow_files)
    std::ranges::move(read_allow_list(file), std::back_inserter(allow));
  const Bag bag(path);
  if (const auto truncation = bag.truncation())
    throw BagError(*truncation + ". Lint needs the whole scenario.");
  const std::vector<LintFinding> findings = rehearse::lint(topology_of(bag), allow);
  print(printable(lint_report(findings)));
  return findings.empty() ? 0 : 1;
}

}  // namespace rehearse::cli
