#include "rehearse/scenario/isolation/internal/black_box.hpp"

#include <algorithm>

#include "rehearse/scenario/internal/report.hpp"

namespace rehearse {

void add_paragraph(Verdict& verdict, const std::string& text) {
  if (text.empty()) return;
  verdict.text.erase(verdict.text.find_last_not_of('\n') + 1);
  verdict.text += "\n\n" + text;
}

const Verdict* Outcome::first_failure() const {
  const auto found = std::ranges::find_if(verdicts, [](const Verdict& verdict) {
    return verdict.type == testing::TestPartResult::kFatalFailure ||
           verdict.type == testing::TestPartResult::kNonFatalFailure;
  });
  return found == verdicts.end() ? nullptr : &*found;
}

void BlackBox::write_verdict(const Verdict& verdict) const {
  ledger_.append({"verdict", std::to_string(verdict.type), verdict.file,
                  std::to_string(verdict.line), verdict.text});
}

void BlackBox::write_context(const std::string& context) const {
  ledger_.append({"context", context});
}

void BlackBox::write_property(const std::string& key, const std::string& value) const {
  ledger_.append({"property", key, value});
}

void BlackBox::write_remark(const std::string& remark) const { ledger_.append({"remark", remark}); }

void BlackBox::write_memory_error(const Outcome::MemoryError& error) const {
  ledger_.append({"memory", error.what, std::to_string(error.free_id), error.where_freed});
}

Outcome BlackBox::read() const {
  Outcome outcome;
  for (const Ledger::Record& record : ledger_.take()) {
    if (record[0] == "context") outcome.context = record[1];
    if (record[0] == "property") outcome.properties.emplace_back(record[1], record[2]);
    if (record[0] == "remark") outcome.remarks.push_back(record[1]);
    if (record[0] == "memory")
      outcome.memory_error = {record[1], std::stoull(record[2]), record[3]};
    if (record[0] == "verdict") {
      outcome.verdicts.push_back({static_cast<testing::TestPartResult::Type>(std::stoi(record[1])),
                                  record[2], std::stoi(record[3]), record[4]});
    }
  }
  if (outcome.context.empty()) outcome.context = describe_headlines();
  outcome.crash_site = instruments_->crash_site;
  return outcome;
}

std::string BlackBox::describe_headlines() const {
  std::vector<Event> events;
  for (const Instruments::Headline& headline : instruments_->headlines) {
    // The child may have overwritten anything.
    if (headline.seq == 0 || headline.kind > EventKind::Fault) continue;
    events.push_back(
        {.seq = headline.seq,
         .time = headline.time,
         .name = {headline.name.data(), std::min<size_t>(headline.name_size, headline.name.size())},
         .kind = headline.kind,
         .status = headline.status});
  }
  if (events.empty()) return "";
  std::ranges::sort(events, {}, &Event::seq);
  std::vector<const Event*> pointers;
  pointers.reserve(events.size());
  for (const Event& event : events) pointers.push_back(&event);
  return "Last events:\n" + list_events(pointers);
}

}  // namespace rehearse
