// `report`.

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "page_parts.hpp"
#include "rehearse/bag/patterns.hpp"
#include "rehearse/cli/commands.hpp"
#include "rehearse/cli/json.hpp"
#include "rehearse/cli/selection.hpp"
#include "rehearse/cli/terminal.hpp"
#include "rehearse/cli/timeline.hpp"
#include "rehearse/kernel/spelling.hpp"
#include "rehearse/kernel/text.hpp"

namespace rehearse::cli {
namespace {

void append_texts(const std::vector<std::string>& texts, std::string& out) {
  out += '[';
  for (const std::string& text : texts)
    append_json(text, out.append(&text == texts.data() ? "" : ","));
  out += ']';
}

std::string to_json(const Timeline& timeline) {
  std::string out = R"({"notes":{)";
  for (const char* separator = ""; const auto& [key, text] : timeline.notes) {
    append_json(key, out.append(std::exchange(separator, ",")));
    append_json(text, out += ':');
  }
  append_texts(timeline.words.values(), out += R"(},"words":)");
  append_texts(timeline.lanes.values(), out += R"(,"lanes":)");
  out += R"(,"audiences":[)";
  for (const char* separator = ""; const auto& lanes : timeline.audiences.values())
    out += fmt::format("{}[{}]", std::exchange(separator, ","), fmt::join(lanes, ","));
  out += R"(],"items":[)";
  for (const char* separator = ""; const Timeline::Item& item : timeline.items) {
    out += fmt::format("{}[{},{},{},{},{},{}", std::exchange(separator, ","), item.time.count(),
                       item.kind, item.name, item.lane, item.audience, item.seq);
    if (const auto& source = item.source)
      out += fmt::format(",{},{},{}", source->lane, source->time.count(), source->after);
    out += ']';
  }
  return out + "]}";
}

/// With no "<" in it, no text can end the element or begin another.
std::string data_element(const char* id, const std::string& json) {
  return fmt::format("<script type=\"text/plain\" id=\"{}\">{}</script>\n", id,
                     replace_all(json, "<", "\\u003c"));
}

}  // namespace

int report(const std::string& path, const std::string& output, const Selection& selection,
           Duration from, Duration to) {
  require_replaceable(output, page_html.substr(0, page_html.find("<html")));
  Progress progress;
  const Bag bag(path, {.types = selection.types, .on_progress = progress.reporter("Reading")});
  std::vector<std::string> topics = select(topic_names(bag), selection, path);
  require_definitions(bag, topics);
  for (const std::string& topic : topic_names(bag)) {
    if (topic.starts_with("/rehearse/") && std::ranges::count(topics, topic) == 0 &&
        !matches_any(selection.exclude, topic))
      topics.push_back(topic);
  }
  Timeline timeline = read_timeline(bag, topics, from, to);
  progress.clear();
  // The recording of a crash ends where the process did.
  if (const auto truncation = bag.truncation(); truncation && !timeline.notes.contains("failure")) {
    complain(*truncation);
    timeline.notes["warning"] = "The recording was cut short, so its end may be missing.";
  }
  write_file(output, fmt::format("{}<style>\n{}</style>\n{}{}<script>\n{}</script>\n", page_html,
                                 page_css, data_element("data", to_json(timeline)),
                                 data_element("payloads", timeline.payloads), page_js));
  print(printable(
      fmt::format("Wrote {}, with {}.\n", output, count_of(timeline.items.size(), "event"))));
  return 0;
}

}  // namespace rehearse::cli
