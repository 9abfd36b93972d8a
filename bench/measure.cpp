#include "measure.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <rehearse/explore/summary.hpp>
#include <rehearse/scenario/direction/internal/direction.hpp>

namespace rehearse::bench {
namespace {

const ScenarioOptions* current_options = nullptr;
const std::function<Figures()>* current_body = nullptr;

class Measurement : public Scenario {
  void TestBody() override {
    for (const auto& [name, value] : (*current_body)()) RecordProperty(name, std::to_string(value));
  }
};

}  // namespace

Figures measure(const ScenarioOptions& options, const std::function<Figures()>& body) {
  current_options = &options;
  current_body = &body;
  const Outcome outcome =
      run_isolated({__FILE__, __LINE__, [] { return *current_options; },
                    []() -> std::unique_ptr<Scenario> { return std::make_unique<Measurement>(); }});
  if (outcome.failed()) throw std::runtime_error(outcome.verdicts.back().text);
  Figures figures;
  for (const auto& [name, value] : outcome.properties) {
    if (name != summary_property) figures[name] = std::stod(value);
  }
  return figures;
}

Figures side_by_side(const std::vector<std::function<Figures()>>& measurements) {
  constexpr int rounds = 5;
  std::map<std::string, std::vector<double>> samples;
  for (int round = 0; round < rounds; ++round) {
    for (const auto& measurement : measurements) {
      for (const auto& [name, value] : measurement()) samples[name].push_back(value);
    }
  }
  Figures figures;
  for (const auto& [name, values] : samples) figures[name] = median(values);
  return figures;
}

double median(std::vector<double> samples) {
  std::ranges::sort(samples);
  return samples.at(samples.size() / 2);
}

void compare(const Figures& figures, const std::string& first, const std::string& second,
             std::optional<Target> target) {
  const double ratio = figures.at(first) / figures.at(second);
  std::string verdict;
  if (target) {
    const bool is_met = target->is_minimum ? ratio >= target->ratio : ratio <= target->ratio;
    verdict = fmt::format("  target {} {}x: {}", target->is_minimum ? ">=" : "<=", target->ratio,
                          is_met ? "met" : "MISSED");
  }
  fmt::print("\n{:56} {:12.3f} us\n{:56} {:12.3f} us\n{:>56} {:12.2f} x{}\n", first,
             figures.at(first) / 1000, second, figures.at(second) / 1000, "ratio", ratio, verdict);
}

}  // namespace rehearse::bench
