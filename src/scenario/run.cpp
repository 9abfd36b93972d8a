#include "rehearse/scenario/internal/run.hpp"

#include <algorithm>
#include <filesystem>
#include <thread>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include "rehearse/explore/determinism.hpp"
#include "rehearse/kernel/strand.hpp"
#include "rehearse/live/transport.hpp"
#include "rehearse/scenario/internal/diagnosis.hpp"
#include "rehearse/scenario/internal/report.hpp"
#include "rehearse/threads/capture.hpp"
#include "rehearse/threads/report.hpp"

namespace rehearse {
namespace {

std::atomic<Run*> current_run = nullptr;

std::unique_ptr<PrivateDomain> domain_for(const Settings& settings) {
  if (settings.world == World::Sim || settings.options.join_graph) return nullptr;
  return std::make_unique<PrivateDomain>();
}

Duration system_start_for(const ScenarioOptions& options) {
  const bool is_given =
      options.use_sim_time == SimTime::Off && Duration(options.start_time) != Duration{};
  return is_given ? Duration(options.start_time) : SchedulerOptions().system_start;
}

}  // namespace

Run::Run(Settings settings, Place definition, std::atomic<uint64_t>* pulse,
         std::function<void()> on_stuck)
    : settings_(std::move(settings)),
      place_(definition),
      domain_(domain_for(settings_)),
      sim_loopback_(is_sim() ? std::make_unique<Loopback>() : nullptr),
      scheduler_({.virtual_time = is_sim(),
                  .system_start = system_start_for(settings_.options),
                  .seed = settings_.trial.seed,
                  .policy = settings_.trial.policy,
                  .witness = settings_.trial.steps != nullptr ? settings_.trial.steps
                                                              : settings_.trial.witness,
                  .latency = settings_.latency,
                  .jitter = settings_.jitter,
                  .zero_time_limit = settings_.options.zero_time_limit,
                  .wait_budget = settings_.options.wait_budget,
                  .on_failure = [this](const std::string& text) { fail(place_, text); },
                  .on_stuck = std::move(on_stuck),
                  .pulse = pulse}),
      owner_(scheduler_.root_owner()),
      links_(bus_, settings_.trial.seed, std::bind_front(&Recordings::note_detour, &recordings_)),
      bus_(scheduler_, {.budget = settings_.options.log_budget},
           std::bind_front(&Run::make_transport, this)),
      recordings_(bus_, settings_, [this](const std::string& text) { fail(place_, text); }),
      outputs_(bus_),
      streams_(bus_, owner_),
      timekeeper_(bus_, owner_, settings_.options),
      holder_(scheduler_) {
  if (is_sim()) capture_threads(scheduler_);
  if (ros_plugin != nullptr) ros_ = &ros_plugin->open(*this);
  current_run = this;
}

void Run::abandon() {
  release_threads();
  if (Run* run = current_run) run->sim_loopback_.reset();
  if (ros_plugin != nullptr) ros_plugin->abandon();
  current_run = nullptr;
}

Run::~Run() {
  const std::lock_guard lock(scheduler_);
  dismantle();
  current_run = nullptr;
}

Run* Run::current() { return current_run; }

RosSession& Run::ros() {
  if (ros_ == nullptr) throw UsageError("it needs ROS 2, and Rehearse was built without");
  return *ros_;
}

UnitSettings Run::unit_settings() {
  UnitSettings settings{.ns = settings_.options.ns};
  if (settings_.options.use_sim_time == SimTime::Manual)
    settings.sim_time = timekeeper_.clock().now();
  if (settings_.options.use_sim_time == SimTime::External) settings.sim_time = Duration{};
  return settings;
}

Outlet& Run::outlet(const std::string& topic, const MessageType& type) {
  return outlets_.try_emplace(topic, *this, topic, type).first->second;
}

ServiceClient& Run::service_client(const std::string& service, ServiceType type) {
  return service_clients_.try_emplace(service, bus_, owner_, service, type).first->second;
}

ActionClientCore& Run::action_client(const std::string& action, const ActionType& type) {
  return action_clients_.try_emplace(action, bus_, owner_, action, type).first->second;
}

Bag Run::open_bag(const std::string& path, const std::vector<std::string>& types) {
  recordings_.note_input(path);
  // yaml-cpp allocates the first time that it is used, which may have been in an earlier test.
  const auto outside = Strand::step_outside();
  return Bag(path, {.types = types, .on_progress = [this](double /*done*/) { scheduler_.beat(); }});
}

void Run::set_system_time(Duration time) {
  if (time == scheduler_.system_now()) return;
  scheduler_.set_system_time(time);
  if (ros_ != nullptr) ros_->follow_system_time();
}

bool Run::has_outside_peers() const {
  return !is_sim() && (settings_.options.join_graph || hosted_nodes() > 0 ||
                       std::ranges::any_of(processes_, &detail::LaunchedProcess::is_alive));
}

std::string Run::timed_out(Duration timeout) const {
  return fmt::format("timed out after {}{}", format_span(timeout), is_sim() ? " (virtual)" : "");
}

void Run::fail(Place place, const std::string& text) {
  scheduler_.halt();
  if (has_failed()) return;
  context_ = context();
  GTEST_MESSAGE_AT_(place.file, place.line, text.c_str(), testing::TestPartResult::kFatalFailure);
  recordings_.note_failure(text);
}

void Run::doubt(Place place, const std::string& text, bool is_allowed, const std::string& advice) {
  if (settings_.has_own_seed() && !is_allowed) return fail(place, text + "\n" + advice);
  remarks_.push_back(fmt::format("{}:{}: {}", std::filesystem::path(place.file).filename().string(),
                                 place.line, text));
}

void Run::end() {
  body_ended_at_ = scheduler_.now();
  if (!scheduler_.halted()) {
    // A node that the last message has crashed needs a moment to show it. No mock may run any more.
    if (const auto sent = streams_.stimulus_time(); sent && has_outside_peers()) {
      const Duration left = *sent + default_refute_window - scheduler_.now();
      scheduler_.unlocked([left] { std::this_thread::sleep_for(left); });
    }
    scheduler_.take_mail();
    for (const auto& process : processes_) process->check();
    for (auto& [topic, outlet] : outlets_) outlet.close();
    if (ros_ != nullptr) ros_->check();
    // A body that gave up early has not run long enough to be judged.
    if (!testing::Test::HasFailure() && !testing::Test::IsSkipped()) {
      try {
        for (const auto& check : last_checks_) check();
      } catch (const RunEnded&) {  // NOLINT(bugprone-empty-catch): the failure is on record.
      }
    }
  }
  scheduler_.halt();
}

void Run::dismantle() {
  scheduler_.halt();
  for (const auto& process : processes_) process->send_interrupt();
  for (const std::weak_ptr<Supervisor>& supervisor : supervisors_) {
    if (const std::shared_ptr<Supervisor> open = supervisor.lock()) open->close();
  }
  if (ros_ != nullptr) ros_->shut_down();
  holder_.clear();
  for (const auto& process : processes_) process->shut_down();
  recordings_.close();
}

std::string Run::context() {
  if (context_) return *context_;
  if (settings_.is_silent) return "";
  std::vector<std::string> sections = ros_ != nullptr ? ros_->report() : std::vector<std::string>();
  if (const auto broken = find_broken_connections(bus_.graph()); !broken.empty()) {
    sections.push_back(fmt::format("Broken connections:\n  {}", fmt::join(broken, "\n  ")));
  }
  for (const auto& launch : launches_) {
    if (std::string text = launch->describe_faults(); !text.empty())
      sections.push_back(std::move(text));
  }
  for (const auto& remark : bus_.remarks()) {
    if (std::string text = remark(); !text.empty()) sections.push_back(std::move(text));
  }
  if (std::string threads = report_blocked_threads(scheduler_); !threads.empty()) {
    sections.push_back(std::move(threads));
  }
  if (std::string drops = domain_ ? domain_->report_drops() : ""; !drops.empty())
    sections.push_back(std::move(drops));
  sections.push_back(report_last_events(bus_.log()));
  for (const auto& process : processes_) sections.push_back(process->report());
  return fmt::format("{}", fmt::join(sections, "\n\n"));
}

std::unique_ptr<Transport> Run::make_transport(Scheduler& scheduler, RosGraph& graph) {
  if (is_sim()) return make_linked_transport(scheduler, links_);
  return make_live_transport(
      scheduler, graph,
      {.network = domain_ ? domain_->network() : Network::from_environment(),
       .on_problem = [&scheduler](const std::string& text) { scheduler.fail(text); },
       .inbox_budget = settings_.options.log_budget});
}

}  // namespace rehearse
