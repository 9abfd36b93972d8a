#include "rehearse/scenario/isolation/internal/black_box.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <new>
#include <sstream>

#include <fmt/core.h>

#include "rehearse/scenario/internal/report.hpp"

namespace rehearse {
namespace {

// A record's tag is one of these, or a TestPartResult::Type.
constexpr int context_tag = -1;
constexpr int property_tag = -2;

BlackBox::Instruments* map_instruments() {
  void* memory = mmap(nullptr, sizeof(BlackBox::Instruments), PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) checked(-1, "mmap");
  return new (memory) BlackBox::Instruments();
}

}  // namespace

bool Outcome::failed() const {
  return std::ranges::any_of(verdicts, [](const Verdict& verdict) {
    return verdict.type == testing::TestPartResult::kFatalFailure ||
           verdict.type == testing::TestPartResult::kNonFatalFailure;
  });
}

BlackBox::BlackBox()
    : instruments_(map_instruments()),
      records_(checked(memfd_create("rehearse-report", MFD_CLOEXEC), "memfd_create")) {
  checked(fcntl(records_.get(), F_SETFL, O_APPEND), "fcntl");
}

BlackBox::~BlackBox() { munmap(instruments_, sizeof *instruments_); }

void BlackBox::write_verdict(const Verdict& verdict) const {
  append(verdict.type, verdict.line, verdict.file, verdict.text);
}

void BlackBox::write_context(const std::string& context) const {
  append(context_tag, 0, "", context);
}

void BlackBox::write_property(const std::string& key, const std::string& value) const {
  append(property_tag, 0, key, value);
}

void BlackBox::append(int tag, int number, const std::string& first,
                      const std::string& second) const {
  const std::string record =
      fmt::format("{} {} {} {}\n{}{}", tag, number, first.size(), second.size(), first, second);
  // A failure that cannot be recorded must not look like a pass.
  if (write(records_.get(), record.data(), record.size()) != std::ssize(record)) _exit(1);
}

Outcome BlackBox::read() const {
  std::string bytes(lseek(records_.get(), 0, SEEK_END), '\0');
  checked(static_cast<int>(pread(records_.get(), bytes.data(), bytes.size(), 0)), "pread");
  std::istringstream records(bytes);

  Outcome outcome;
  int tag = 0;
  int number = 0;
  std::streamsize first_size = 0;
  std::streamsize second_size = 0;
  while (records >> tag >> number >> first_size >> second_size) {
    std::string first(first_size, '\0');
    std::string second(second_size, '\0');
    records.ignore().read(first.data(), first_size).read(second.data(), second_size);
    if (tag == context_tag) {
      outcome.context = second;
    } else if (tag == property_tag) {
      outcome.properties.emplace_back(first, second);
    } else {
      outcome.verdicts.push_back(
          {static_cast<testing::TestPartResult::Type>(tag), first, number, second});
    }
  }
  if (outcome.context.empty()) outcome.context = describe_headlines();
  return outcome;
}

std::string BlackBox::describe_headlines() const {
  std::vector<Event> events;
  for (const Instruments::Headline& headline : instruments_->headlines) {
    // The child may have overwritten anything.
    if (headline.seq == 0 || headline.kind > EventKind::Lifecycle) continue;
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
