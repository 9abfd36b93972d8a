#include "rehearse/bag/compare.hpp"

#include <algorithm>
#include <array>
#include <deque>
#include <set>

#include <fmt/format.h>

#include "rehearse/bag/internal/field_rules.hpp"
#include "rehearse/kernel/error.hpp"
#include "rehearse/kernel/spelling.hpp"
#include "rehearse/message/convert.hpp"
#include "rehearse/message/print.hpp"

namespace rehearse {
namespace {

/// Messages that wait for their partners may take this much. Then a topic gets a pass of its own.
constexpr size_t waiting_budget = size_t{48} << 20;

struct Divergence {
  Duration time;
  /// Which message of its topic, from 1.
  uint64_t number;
  std::string headline;
  std::string details = {};
};

struct WaitingMessage {
  BagMessage message;
  std::vector<uint8_t> bytes;
};

/// A topic on both sides.
struct Pairing {
  bag::FieldRules rules;
  bool is_done = false;
  bool is_in_pass = false;
  std::array<uint64_t, 2> counts{};
  /// Those of the side that is ahead.
  std::deque<WaitingMessage> waiting = {};
  size_t waiting_bytes = 0;
  /// The most that an expected message has come after its partner.
  Duration delay = {};
  std::optional<Divergence> divergence = {};
};

class Comparer {
 public:
  Comparer(const CompareSide& expected, const CompareSide& actual, const Tolerances& tolerances)
      : sides_{&expected, &actual}, tolerances_(tolerances) {
    for (const CompareSide* side : sides_) {
      for (const auto& [own_name, name] : side->topics) pairings_[name];
    }
    require_non_negative(tolerances.time_tolerance, "time_tolerance");
    require_tolerance(tolerances.tolerance);
    for (const auto& [name, tolerance] : tolerances.tolerances) {
      require_tolerance(tolerance);
      add_rule(name, tolerance);
    }
    for (const std::string& name : tolerances.ignore) add_rule(name, std::nullopt);
  }

  Comparison run() {
    const auto is_done = [](const auto& entry) { return entry.second.is_done; };
    while (!std::ranges::all_of(pairings_, is_done)) run_pass();
    Comparison comparison{.report = report()};
    for (const auto& [name, pairing] : pairings_) {
      comparison.matched += pairing.divergence ? pairing.divergence->number - 1 : pairing.counts[0];
    }
    if (comparison.report.empty() && comparison.matched == 0) {
      throw UsageError(fmt::format("nothing was compared: neither {} nor {} has a message there",
                                   sides_[0]->label, sides_[1]->label));
    }
    return comparison;
  }

 private:
  static void require_tolerance(double tolerance) {
    if (!(tolerance >= 0)) throw UsageError(fmt::format("a tolerance cannot be {}", tolerance));
  }

  void add_rule(const std::string& name, std::optional<double> tolerance) {
    bool fits = false;
    bool is_all_ignored = true;
    std::vector<std::string> possible;
    for (const CompareSide* side : sides_) {
      for (const BagTopic& topic : side->bag.topics()) {
        if (topic.count == 0 || !side->topics.contains(topic.name)) continue;
        const std::string& compared_as = side->topics.at(topic.name);
        const MessageType& type = side->bag.definition(topic);
        bag::FieldRules& rules = pairings_[compared_as].rules;
        const auto others = rules.add(compared_as, type, name, tolerance);
        if (others) possible.insert(possible.end(), others->begin(), others->end());
        fits = fits || !others;
        is_all_ignored = is_all_ignored && rules.ignores_all(type);
      }
    }
    if (!fits) {
      throw UsageError(fmt::format("no compared topic has the field {}.{}", quote(name),
                                   did_you_mean(name, possible)));
    }
    if (is_all_ignored) throw UsageError("nothing would be compared: every field is ignored");
  }

  BagReader read(const CompareSide& side) {
    std::vector<std::string> names;
    for (const auto& [own_name, name] : side.topics) {
      if (pairings_[name].is_in_pass) names.push_back(own_name);
    }
    return side.bag.messages({names});
  }

  void run_pass() {
    for (auto& [name, pairing] : pairings_) pairing.is_in_pass = !pairing.is_done;
    std::array readers{read(*sides_[0]), read(*sides_[1])};
    for (has_ended_ = {}; !has_ended_[0] || !has_ended_[1];) {
      // The side that is behind goes next, so little has to wait.
      const bool is_first_ahead = waiting_bytes_[0] > waiting_bytes_[1];
      const size_t side = has_ended_[0] || (is_first_ahead && !has_ended_[1]) ? 1 : 0;
      if (const BagMessage* message = readers.at(side).next()) {
        take(side, *message);
      } else {
        end(side);
      }
      if (waiting_bytes_[0] + waiting_bytes_[1] > waiting_budget) put_off_a_topic();
    }
    for (auto& [name, pairing] : pairings_) pairing.is_done = pairing.is_done || pairing.is_in_pass;
  }

  static size_t side_ahead(const Pairing& pairing) {
    return pairing.counts[0] > pairing.counts[1] ? 0 : 1;
  }

  void take(size_t side, const BagMessage& message) {
    Pairing& pairing = pairings_[sides_.at(side)->topics.at(message.topic->name)];
    if (!pairing.is_in_pass || (sides_.at(side)->admits && !sides_.at(side)->admits(message)))
      return;
    const bool has_partner = !pairing.waiting.empty() && side_ahead(pairing) != side;
    const uint64_t number = ++pairing.counts.at(side);
    if (pairing.divergence) return;
    if (has_partner) {
      const BagMessage& partner = pairing.waiting.front().message;
      pairing.divergence = side == 0 ? diverge(pairing, number, message, partner)
                                     : diverge(pairing, number, partner, message);
      release(pairing, 1 - side, pairing.divergence ? pairing.waiting.size() : 1);
    } else if (has_ended_.at(1 - side)) {
      pairing.divergence = alone(pairing, side, number, message);
    } else {
      WaitingMessage& copy = pairing.waiting.emplace_back(
          WaitingMessage{message, {message.bytes.begin(), message.bytes.end()}});
      copy.message.bytes = copy.bytes;
      pairing.waiting_bytes += sizeof copy + copy.bytes.size();
      waiting_bytes_.at(side) += sizeof copy + copy.bytes.size();
    }
  }

  void release(Pairing& pairing, size_t side, size_t count) {
    for (; count > 0; --count, pairing.waiting.pop_front()) {
      const size_t bytes = sizeof(WaitingMessage) + pairing.waiting.front().bytes.size();
      pairing.waiting_bytes -= bytes;
      waiting_bytes_.at(side) -= bytes;
    }
  }

  void end(size_t side) {
    has_ended_.at(side) = true;
    for (auto& [name, pairing] : pairings_) {
      if (pairing.waiting.empty() || side_ahead(pairing) == side) continue;
      pairing.divergence =
          alone(pairing, 1 - side, pairing.counts.at(side) + 1, pairing.waiting.front().message);
      release(pairing, 1 - side, pairing.waiting.size());
    }
  }

  /// Never the last topic of a pass, of which only one message ever waits.
  void put_off_a_topic() {
    const auto is_in_pass = [](const auto& entry) { return entry.second.is_in_pass; };
    if (std::ranges::count_if(pairings_, is_in_pass) == 1) return;
    Pairing& largest = std::ranges::max_element(pairings_, {}, [](const auto& entry) {
                         return entry.second.waiting_bytes;
                       })->second;
    release(largest, side_ahead(largest), largest.waiting.size());
    largest.counts = {};
    largest.is_in_pass = false;
  }

  [[nodiscard]] std::optional<Divergence> alone(const Pairing& pairing, size_t side,
                                                uint64_t number, const BagMessage& message) const {
    const Duration there = message.time - sides_[1]->origin + sides_[0]->origin + pairing.delay;
    if (side == 1 && there > sides_[0]->cut_at) return std::nullopt;
    Divergence divergence{message.time - sides_.at(side)->origin, number,
                          "it is only in " + sides_.at(side)->label};
    try {
      divergence.details = "  " + to_text(FieldValue(message.decode()));
    } catch (const BagError& error) {
      divergence.details = fmt::format("  ({})", error.what());
    }
    return divergence;
  }

  std::optional<std::string> find_other_type(const BagTopic& expected, const BagTopic& actual) {
    if (!same_types_.emplace(&expected, &actual).second) return std::nullopt;
    if (expected.type != actual.type) {
      return fmt::format("its type is {} in {}, and {} in {}", expected.type, sides_[0]->label,
                         actual.type, sides_[1]->label);
    }
    if (expected.schema == actual.schema || expected.schema.empty() || actual.schema.empty()) {
      return std::nullopt;
    }
    return find_other_definition(sides_[0]->bag.definition(expected),
                                 sides_[1]->bag.definition(actual));
  }

  [[nodiscard]] std::optional<std::string> find_other_definition(const MessageType& expected,
                                                                 const MessageType& actual) const {
    return find_type_difference({expected, sides_[0]->label}, {actual, sides_[1]->label});
  }

  std::optional<Divergence> diverge(Pairing& pairing, uint64_t number, const BagMessage& expected,
                                    const BagMessage& actual) {
    const Duration time = expected.time - sides_[0]->origin;
    if (auto other = find_other_type(*expected.topic, *actual.topic))
      return {{time, number, *other}};
    if (!std::ranges::equal(expected.bytes, actual.bytes)) {
      const AnyMessage first = expected.decode();
      const AnyMessage second = actual.decode();
      if (auto other = find_other_definition(first.type(), second.type()))
        return {{time, number, *other}};
      const auto differences = pairing.rules.compare(first, second, tolerances_.tolerance);
      if (!differences.empty()) {
        return {{time, number, fmt::format("field {} differs", quote(differences.front().path)),
                 tabulate(differences)}};
      }
    }
    const Duration delay = actual.time - sides_[1]->origin - time;
    pairing.delay = std::max(pairing.delay, -delay);
    if (std::chrono::abs(delay) <= tolerances_.time_tolerance ||
        tolerances_.time_tolerance >= forever) {
      return std::nullopt;
    }
    return {
        {time, number,
         fmt::format("it is {} {} in {}, and the time tolerance is {}",
                     format_span(std::chrono::abs(delay)), delay.count() > 0 ? "later" : "earlier",
                     sides_[1]->label, format_span(tolerances_.time_tolerance))}};
  }

  [[nodiscard]] std::string tabulate(std::vector<bag::FieldRules::Difference> rows) const {
    rows.insert(rows.begin(), {"field", sides_[0]->label, sides_[1]->label});
    size_t path_width = 0;
    size_t value_width = 0;
    for (const auto& row : rows) {
      path_width = std::max(path_width, row.path.size());
      value_width = std::max(value_width, std::min<size_t>(row.expected.size(), 40));
    }
    std::string text;
    for (const auto& row : rows) {
      text += fmt::format("{}  {:{}}   {:{}}   {}", text.empty() ? "" : "\n", row.path, path_width,
                          row.expected, value_width, row.actual);
    }
    return text;
  }

  [[nodiscard]] std::string report() const {
    std::multimap<Duration, std::string> by_time;
    for (const auto& [name, pairing] : pairings_) {
      if (pairing.divergence) by_time.emplace(pairing.divergence->time, name);
    }
    std::string text;
    for (const auto& [time, name] : by_time) {
      const Pairing& pairing = pairings_.at(name);
      const std::string line =
          fmt::format("{} at {}, message {}: {}", quote(name), format_instant(time),
                      pairing.divergence->number, pairing.divergence->headline);
      if (!text.empty()) {
        text += "\n  " + line;
        continue;
      }
      text = "First divergence: " + line;
      if (!pairing.divergence->details.empty()) text += "\n" + pairing.divergence->details;
      text += fmt::format("\nThe topic has {} in {}, and {} in {}.",
                          count_of(pairing.counts[0], "message"), sides_[0]->label,
                          pairing.counts[1], sides_[1]->label);
      if (by_time.size() > 1) text += "\n\nOther topics that diverge:";
    }
    return text;
  }

  std::array<const CompareSide*, 2> sides_;
  const Tolerances& tolerances_;
  std::map<std::string, Pairing> pairings_;
  std::array<size_t, 2> waiting_bytes_{};
  std::array<bool, 2> has_ended_{};
  /// Those that have been checked.
  std::set<std::pair<const BagTopic*, const BagTopic*>> same_types_;
};

}  // namespace

std::vector<std::string> topic_names(const CompareSide& side) {
  std::vector<std::string> names;
  names.reserve(side.topics.size());
  for (const auto& [own_name, name] : side.topics) names.push_back(own_name);
  return names;
}

Comparison compare(const CompareSide& expected, const CompareSide& actual,
                   const Tolerances& tolerances) {
  return Comparer(expected, actual, tolerances).run();
}

}  // namespace rehearse
