// Runs generated programs in sim, and then as real processes on DDS. After each step, what the
// processes see on DDS must become what they saw in sim under some seed.
//
// DIFFERENTIAL_FIRST and DIFFERENTIAL_COUNT choose the programs, and RMW_IMPLEMENTATION the vendor.

#include <set>
#include <span>
#include <sstream>

#include <rehearse/kernel/ledger.hpp>
#include <rehearse/kernel/posix.hpp>
#include <std_srvs/srv/trigger.hpp>

#include "differential/program.hpp"
#include "support/common.hpp"

namespace rehearse::differential {
namespace {

using namespace std::chrono_literals;
using std_srvs::srv::Trigger;

/// What sim showed once a step had run its course.
struct Outcomes {
  std::set<std::string> states;
  /// The longest that it took to get there.
  Duration settling_time{};
};

// Each run is a fork of the test, and reads these.
uint64_t program_seed = 0;
uint64_t schedule_seed = 0;
const Ledger* sim_results = nullptr;
/// One for the start, and one for each step.
std::vector<Outcomes> outcomes;

std::string describe(const Entity& entity) {
  constexpr std::array kinds{"publisher", "subscription",  "server",
                             "client",    "action server", "action client"};
  const rmw_qos_profile_t& qos = entity.qos;
  std::ostringstream text;
  text << kinds.at(static_cast<size_t>(entity.kind)) << ' ' << entity.name << " in node "
       << entity.node;
  text << std::array{", default history ", ", last ", ", all "}.at(qos.history) << qos.depth;
  text << std::array{", default reliability", "", ", best effort"}.at(qos.reliability);
  text << std::array{", default durability", ", transient local", ""}.at(qos.durability);
  for (const auto& [is_set, word] :
       {std::pair(qos.lifespan.nsec > 0, "lifespan"),
        {qos.deadline.nsec > 0, "deadline"},
        {qos.liveliness == RMW_QOS_POLICY_LIVELINESS_MANUAL_BY_TOPIC, "manual"},
        {qos.liveliness_lease_duration.nsec > 0, "lease"},
        {entity.is_intra_process, "intra-process"},
        {entity.ignores_local_publications, "ignores local"},
        {entity.is_held, "held"},
        {!entity.filter.empty(), entity.filter.c_str()}}) {
    if (is_set) text << ", " << word;
  }
  return text.str();
}

std::string describe(const Program& program, size_t steps) {
  constexpr std::array verbs{"creates",        "destroys", "sends with",    "releases",
                             "is interrupted", "crashes",  "is given up on"};
  std::ostringstream text;
  for (const Step& step : std::span(program.steps).first(steps)) {
    text << "  process " << step.process << ' ' << verbs.at(static_cast<size_t>(step.kind));
    if (step.kind < Step::Kind::Interrupt) text << " entity " << step.entity;
    if (step.kind == Step::Kind::Create) text << ": " << describe(program.entities[step.entity]);
    if (step.kind == Step::Kind::Send) text << ": " << step.count;
    text << '\n';
  }
  return text.str();
}

/// The lines of `text` that `other` lacks, each after `label`.
std::string lines_only_in(const std::string& text, const std::string& other,
                          const std::string& label) {
  std::string lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) {
    if (other.find(line + '\n') == std::string::npos) lines.append(label).append(line).append("\n");
  }
  return lines;
}

class ProgramRun : public Scenario {
 public:
  static constexpr const char* rehearse_file = __FILE__;
  static constexpr int rehearse_line = __LINE__;

 protected:
  /// What all processes that are running see now.
  std::string look() {
    std::string state;
    for (size_t i = 0; i < processes_.size(); ++i) {
      if (processes_[i].is_running()) state += call(i, "look");
    }
    return state;
  }

  const Program program = generate(program_seed);

 private:
  virtual LaunchHandle start(size_t process) = 0;
  /// `steps` have been taken. Returns whether to go on.
  virtual bool follow(size_t steps) = 0;

  void TestBody() override {
    for (size_t i = 0; i < program.processes; ++i) processes_.push_back(start(i));
    for (size_t steps = 0; follow(steps) && steps < program.steps.size(); ++steps) {
      const Step& step = program.steps[steps];
      if (step.kind == Step::Kind::Interrupt) processes_[step.process].interrupt();
      if (step.kind == Step::Kind::Crash) processes_[step.process].inject(Fault::crash());
      if (step.kind < Step::Kind::Interrupt) call(step.process, "step");
    }
  }

  static std::string call(size_t process, const std::string& service) {
    return call_service<Trigger>("/process" + std::to_string(process) + "/" + service,
                                 Trigger::Request())
        .message;
  }

  std::vector<LaunchHandle> processes_;
};

class InSim : public ProgramRun {
 public:
  static ScenarioOptions rehearse_options() { return {.world = World::Sim, .seed = schedule_seed}; }

 private:
  LaunchHandle start(size_t process) override {
    return launch_executable(GENERATED_PROGRAM,
                             {.parameters = {{"seed", static_cast<int64_t>(program_seed)},
                                             {"index", static_cast<int64_t>(process)}},
                              .allow_undeclared = true});
  }

  bool follow(size_t steps) override {
    const bool is_long = steps > 0 && program.steps[steps - 1].kind == Step::Kind::OutliveLeases;
    const Duration start = now();
    std::string state;
    Duration settling_time{};
    for (int looks = 0; looks < (is_long ? 50 : 3); ++looks) {
      if (const std::string old = std::exchange(state, look()); old != state)
        settling_time = now() - start;
      sleep_for(qos_period * 0.6);
      if (is_long) sleep_for(qos_period / 2);
    }
    sim_results->append({state, std::to_string(settling_time.count())});
    return true;
  }
};

class OnDds : public ProgramRun {
 public:
  static ScenarioOptions rehearse_options() { return {.world = World::Live, .timeout = 30s}; }

 private:
  LaunchHandle start(size_t process) override {
    // Cyclone DDS waits a second for each publisher that a crashed process has not acknowledged.
    return launch_process(
        {GENERATED_PROGRAM, "--ros-args", "--disable-external-lib-logs", "-p",
         "seed:=" + std::to_string(program_seed), "-p", "index:=" + std::to_string(process)},
        {.shutdown_timeout = 30s});
  }

  bool follow(size_t steps) override {
    // It is less than either vendor's participant lease, so a sim that noticed a crash at once
    // would fail.
    constexpr Duration patience = 7s;
    const Outcomes& wanted = outcomes.at(steps);
    if (steps > 0) let_unseen_effects_happen(program.steps[steps - 1]);
    const Duration deadline = now() + wanted.settling_time + (steps == 0 ? 30s : patience);
    std::string state = look();
    for (Duration pause = 20ms; !wanted.states.contains(state) && now() < deadline;
         state = look()) {
      sleep_for(pause);
      pause = std::min<Duration>(2 * pause, 400ms);
    }
    if (wanted.states.contains(state)) return true;
    ADD_FAILURE() << "Program " << program_seed << " differs after these steps:\n"
                  << describe(program, steps)
                  << lines_only_in(*wanted.states.begin(), state, "Only in sim: ")
                  << lines_only_in(state, *wanted.states.begin(), "Only on DDS: ");
    return false;
  }

  /// No node is told when a message reaches a queue that is held, or expires. And sim cannot
  /// foresee an event that it lacks, so where a QoS period runs, there must be time for one.
  void let_unseen_effects_happen(const Step& step) {
    if (step.kind != Step::Kind::Send && step.kind != Step::Kind::Create) return;
    const rmw_qos_profile_t& qos = program.entities[step.entity].qos;
    const bool is_timed = std::ranges::any_of(program.entities, [&](const Entity& entity) {
      return entity.name == program.entities[step.entity].name && entity.qos.lifespan.nsec > 0;
    });
    if (step.kind == Step::Kind::Send && is_timed) return sleep_for(qos_period * 1.2);
    sleep_for(qos.deadline.nsec > 0 || qos.liveliness_lease_duration.nsec > 0 ? qos_period * 1.2
                                                                              : qos_period * 0.1);
  }
};

class Generated : public testing::TestWithParam<uint64_t> {};

TEST_P(Generated, SimShowsWhatDdsShows) {
  program_seed = GetParam();
  const Ledger ledger;
  sim_results = &ledger;
  outcomes.assign(generate(program_seed).steps.size() + 1, {});
  for (schedule_seed = 0; schedule_seed < 2; ++schedule_seed) {
    ASSERT_EQ(test::report_of(detail::definition_of<InSim>()), "");
    const std::vector<Ledger::Record> records = ledger.take();
    ASSERT_EQ(records.size(), outcomes.size());
    for (size_t i = 0; i < records.size(); ++i) {
      outcomes[i].states.insert(records[i][0]);
      outcomes[i].settling_time =
          std::max(outcomes[i].settling_time, Duration(std::stoll(records[i][1])));
    }
  }
  const std::string report = test::report_of(detail::definition_of<OnDds>());
  EXPECT_TRUE(report.empty()) << report;
}

auto chosen_programs() {
  const uint64_t first = environment_number("DIFFERENTIAL_FIRST", 0, INT32_MAX).value_or(0);
  return testing::Range(
      first, first + environment_number("DIFFERENTIAL_COUNT", 1, INT32_MAX).value_or(16));
}

INSTANTIATE_TEST_SUITE_P(Differential, Generated, chosen_programs(),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace rehearse::differential
