#include "rehearse/explore/script.hpp"

#include <cstring>

#include "rehearse/kernel/ledger.hpp"

namespace rehearse {
namespace {

/// Passes on the decisions of a seed's policy, and writes them down.
class Scribe : public Policy {
 public:
  explicit Scribe(uint64_t seed) : policy_(policy_for(seed)) {}

  Delay decide(const Occasion& occasion) override {
    const Departure departure{occasion.kind, occasion.site, visits_[occasion.site]++,
                              policy_->decide(occasion)};
    if (departure.delay)
      ledger_.append({{reinterpret_cast<const char*>(&departure), sizeof departure}});
    return departure.delay;
  }

  [[nodiscard]] Schedule take() const {
    Schedule schedule;
    for (const Ledger::Record& record : ledger_.take())
      std::memcpy(&schedule.emplace_back(), record.front().data(), sizeof(Departure));
    return schedule;
  }

 private:
  std::unique_ptr<Policy> policy_;
  std::unordered_map<uint64_t, uint64_t> visits_;
  Ledger ledger_;
};

}  // namespace

Schedule schedule_of(const Runner& run, uint64_t seed) {
  if (seed == 0) return {};
  Scribe scribe(seed);
  run({.seed = seed, .policy = &scribe});
  return scribe.take();
}

Script::Script(const Schedule& schedule) : schedule_(schedule) {
  for (size_t i = 0; i < schedule.size(); ++i) indexes_[{schedule[i].site, schedule[i].visit}] = i;
}

Delay Script::decide(const Occasion& occasion) {
  last_made_.reset();
  const auto found = indexes_.find({occasion.site, visits_[occasion.site]++});
  if (found == indexes_.end()) return {};
  last_made_ = found->second;
  Delay delay = schedule_[found->second].delay;
  // With other departures gone, the bound may be tighter than it was.
  if (delay.time >= occasion.bound) delay.time = {};
  return delay;
}

}  // namespace rehearse
