#include "rehearse/ros/internal/host.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstring>

#include <fmt/format.h>
#include <rclcpp/contexts/default_context.hpp>
#include <rclcpp/executors/multi_threaded_executor.hpp>
#include <rclcpp/executors/single_threaded_executor.hpp>

#include "rehearse/distribution/internal/executors.hpp"
#include "rehearse/kernel/spelling.hpp"
#include "rehearse/ros/internal/loading.hpp"
#include "rehearse/threads/report.hpp"

namespace rehearse::ros {

using namespace std::chrono_literals;

namespace {

std::shared_ptr<rclcpp::Executor> make_executor(ExecutorKind kind,
                                                const rclcpp::Context::SharedPtr& context) {
  rclcpp::ExecutorOptions options;
  options.context = context;
  switch (kind) {
    case ExecutorKind::MultiThreaded:
      return std::make_shared<rclcpp::executors::MultiThreadedExecutor>(options);
    case ExecutorKind::Events: return distribution::make_events_executor(options);
    case ExecutorKind::EventsCbg: return distribution::make_events_cbg_executor(options);
    default: return std::make_shared<rclcpp::executors::SingleThreadedExecutor>(options);
  }
}

}  // namespace

Host::Host(Run& run, const LaunchOptions& options)
    : run_(run),
      options_(options),
      arguments_(run.settings().options, options),
      faults_(run.scheduler(), owner_),
      context_(arguments_.parsed(), [this] {
        if (!is_interrupted_) note_own_shutdown();
      }) {}

Host* Host::current() {
  const Owner* owner = Scheduler::current_owner();
  return owner != nullptr ? static_cast<Host*>(owner->record) : nullptr;
}

RosSession::Started Host::start(Verb& verb, const Guest& guest) {
  verb.start_timeout(options_.startup_timeout);
  if ((options_.executor == ExecutorKind::Events && !distribution::has_events_executor) ||
      (options_.executor == ExecutorKind::EventsCbg && !distribution::has_events_cbg_executor))
    throw UsageError("this version of rclcpp does not have that executor");
  is_executable_ = guest.executable.has_value();
  const auto owned = Scheduler::act_as(&owner_);
  if (is_executable_) {
    if (options_.executor != ExecutorKind::SingleThreaded)
      throw UsageError("a program chooses its own executor");
    thread_ = std::thread(&Host::run_executable, this,
                          find_executable(guest.executable->first, guest.executable->second));
  } else {
    thread_ = std::thread(&Host::run_node, this,
                          guest.component
                              ? load_component(guest.component->first, guest.component->second)
                              : guest.make);
  }

  const auto unowned = Scheduler::act_as(nullptr);
  await(verb, is_started_, "The node has not been made yet.");
  if (is_executable_ && refusal_) throw UsageError(*refusal_);
  // A lifecycle node is told by its services, since a component's type is not known.
  const std::lock_guard lock(mutex_);
  return {this, refusal_,
          made_.base && context_.get()->is_valid() && services_.contains(name() + "/change_state")};
}

void Host::run_node(const detail::NodeFactory& make) {
  try {
    made_ = make(arguments_.node_options());
  } catch (...) {
    refusal_ = "the constructor " + describe_current_exception();
  }
  const bool needs_spinning =
      made_.base && rclcpp::ok() && !made_.base->get_associated_with_executor_atomic();
  if (made_.base) {
    // One that is adopted was not made on this thread.
    faults_.note_node(made_.base->get_rcl_node_handle());
    note_node(made_.base->get_fully_qualified_name());
  }
  if (needs_spinning) {
    // Lyrical insists on the node's context, which for an adopted node is not the launch's.
    executor_ = make_executor(options_.executor, made_.base->get_context());
    if (made_.base->get_context() != context_.get()) {
      context_.get()->add_on_shutdown_callback([weak = std::weak_ptr(executor_)] {
        if (const auto executor = weak.lock()) executor->cancel();
      });
    }
    executor_->add_node(made_.base);
  }
  announce(is_started_);
  // An exception is not caught, so that its report has the stack from which it was thrown.
  if (needs_spinning) executor_->spin();
  if (made_.base && !context_.get()->is_valid() && !is_interrupted_) return finish_by_itself();
  announce(is_finished_);
}

void Host::finish_by_itself() {
  const std::lock_guard lock(run_.scheduler());
  check();
  if (!run_.scheduler().halted()) destroy_node();
  has_returned_ = true;
  announce(is_finished_);
  if (on_return_) on_return_();
}

void Host::run_executable(const std::string& path) {
  main_thread_ = std::this_thread::get_id();
  Main main = nullptr;
  try {
    main = load_executable(path);
  } catch (const UsageError& error) {
    refusal_ = error.what();
  }
  const int code = main != nullptr ? call_main(main, path) : 0;
  const std::lock_guard lock(run_.scheduler());
  if (is_interrupted_ && code != 0 && !options_.allow_unclean_exit) {
    run_.fail(
        options_.where,
        fmt::format("the main() of \"{}\" returned {} after it was interrupted. To accept that, "
                    "launch it with .allow_unclean_exit = true.",
                    path, code));
  } else if (main != nullptr && !is_interrupted_ && (code != 0 || !options_.may_shut_down)) {
    fail(
        fmt::format("the main() of \"{}\" returned {} while the scenario ran{}", path, code,
                    code == 0 ? ". If it is meant to, launch it with .may_shut_down = true." : ""));
  }
  has_returned_ = true;
  announce(is_started_);
  announce(is_finished_);
  if (on_return_ && !is_interrupted_) on_return_();
}

int Host::call_main(Main main, const std::string& path) {
  std::vector<std::string> words = arguments_.words();
  words.insert(words.begin(), path);
  const auto call = [&] {
    return main(static_cast<int>(words.size()), as_argv(words).data(), environ);
  };
  // With no handler, the report of an exception has the stack from which it was thrown.
  if (!options_.allow_unclean_exit) return call();
  try {
    return call();
  } catch (const std::exception&) {
    if (!is_interrupted_) throw;
    return 1;
  }
}

void Host::on_return(std::function<void()> callback) {
  on_return_ = std::move(callback);
  if (has_returned_) on_return_();
}

void Host::announce(bool& flag) {
  const std::lock_guard lock(run_.scheduler());
  flag = true;
  run_.scheduler().stir();
}

void Host::fail(const std::string& text) {
  const std::lock_guard lock(run_.scheduler());
  run_.scheduler().fail(text);
}

void Host::check() {
  // A program's constructor may not have come to its parameters yet.
  if (find_ignored_parameters()) await_main_loop();
  if (const auto problem = find_ignored_parameters(); problem && !is_stopped_)
    run_.fail(options_.where, *problem);
}

std::optional<std::string> Host::find_ignored_parameters() const {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock || options_.allow_undeclared || !is_started_ || refusal_) return std::nullopt;
  if (auto unused = arguments_.find_unused_file(nodes_)) return unused;
  const bool is_silent = !announcers_.contains(node_of(owner_.name));
  if (is_silent && !made_.has_parameter) return std::nullopt;
  for (const std::string& name : arguments_.parameters_for(nodes_)) {
    if (declared_.contains(name) || (is_silent && made_.has_parameter(name))) continue;
    return fmt::format(
        "{} was given the parameter \"{}\", and has not declared it.{} To allow that, launch it "
        "with .allow_undeclared = true.",
        owner_.name, name, did_you_mean(name, {declared_.begin(), declared_.end()}));
  }
  return std::nullopt;
}

void Host::await_main_loop() {
  Scheduler& scheduler = run_.scheduler();
  while (is_executable_ && !is_in_main_loop_ && !is_finished_ && !is_frozen_for_good() &&
         scheduler.now() < launched_at_ + 5s) {
    scheduler.beat();
    scheduler.unlocked([] { std::this_thread::sleep_for(5ms); });
  }
}

bool Host::stop_spinning() {
  if (!is_started_ || !executor_ || is_finished_ || is_frozen_for_good()) return true;
  executor_->cancel();
  return false;
}

void Host::shut_down() {
  is_interrupted_ = true;
  const auto owned = Scheduler::act_as(&owner_);
  context_.get()->shutdown("the scenario has interrupted it");
}

void Host::join() {
  if (thread_.joinable()) run_.scheduler().unlocked([this] { thread_.join(); });
}

void Host::destroy_node() {
  is_stopped_ = true;
  const auto owned = Scheduler::act_as(&owner_);
  std::shared_ptr<rclcpp::Executor> executor = std::move(executor_);
  detail::MadeNode made = std::exchange(made_, {});
  run_.scheduler().unlocked([&] {
    executor.reset();
    made = {};
  });
}

std::string Host::name() const {
  const std::lock_guard lock(mutex_);
  return node_of(owner_.name);
}

std::shared_ptr<void> Host::object() const {
  if (is_stopped_ || !made_.object)
    throw UsageError(is_executable_ ? "a program's nodes are its own"
                                    : "a node was used after it was stopped");
  return made_.object;
}

void Host::stop(Verb& verb) {
  if (is_executable_) return interrupt(verb);
  check_or_end_run(verb);
  unload(verb);
}

void Host::interrupt(Verb& verb) {
  if (made_.base && made_.base->get_context() != context_.get()) {
    throw UsageError(
        "the node is on a context that is not its launch's, as an adopted one is, so Ctrl-C cannot "
        "reach it alone. Use stop().");
  }
  await_main_loop();
  check_or_end_run(verb);
  verb.start_timeout(options_.startup_timeout);
  // As rclcpp does after a signal, a thread of the launch's runs the shutdown callbacks.
  bool is_shut_down = false;
  std::thread signal_thread;
  {
    const auto owned = Scheduler::act_as(&owner_);
    signal_thread = std::thread([this, &is_shut_down] {
      shut_down();
      announce(is_shut_down);
    });
  }
  await(verb, is_shut_down, "A shutdown callback has not returned.");
  run_.scheduler().unlocked([&] { signal_thread.join(); });
  unload(verb);
}

void Host::check_or_end_run(Verb& verb) {
  check();
  if (verb.run().has_failed()) throw RunEnded{};
}

void Host::crash(Verb& verb) {
  check();
  if (!run_.is_sim() && executor_) executor_->cancel();
  cut_off();
  if (!run_.is_sim()) discard(verb);
}

void Host::cut_off() {
  faults_.crash();
  // What it goes on to do is nobody's concern.
  on_return_ = {};
  options_.may_shut_down = options_.allow_unclean_exit = is_abandoned_ = true;
  if (run_.is_sim()) is_stopped_ = true;
}

void Host::discard(Verb& verb) {
  is_abandoned_ = true;
  unload(verb);
}

void Host::unload(Verb& verb) {
  Scheduler& scheduler = verb.scheduler();
  const Duration deadline = scheduler.now() + verb.start_timeout(options_.startup_timeout);
  // A cancel that comes before the executor has begun to spin is lost, so it is repeated.
  while (!is_finished_) {
    if (executor_) executor_->cancel();
    if (scheduler.now() >= deadline)
      verb.fail_on_timeout(
          fmt::format("{} has not returned.{}",
                      is_executable_ ? "The program's main()" : "A callback of the node",
                      describe_sleeping_threads()));
    verb.check(scheduler.wait([this] { return is_finished_; }, scheduler.now() + 10ms));
  }
  join();

  // On a thread, so that the destructor has a deadline and can call mocks.
  is_stopped_ = true;
  is_finished_ = false;
  {
    const auto owned = Scheduler::act_as(&owner_);
    thread_ = std::thread(
        [this, executor = std::move(executor_), made = std::exchange(made_, {})]() mutable {
          executor.reset();
          made = {};
          announce(is_finished_);
        });
  }
  await(verb, is_finished_, "The node's destructor has not returned.");
  join();
}

void Host::await(Verb& verb, const bool& flag, const std::string& complaint) const {
  try {
    if (!verb.wait([&] { return flag; }))
      verb.fail_on_timeout(complaint + " If it needs that long, raise .startup_timeout." +
                           describe_sleeping_threads());
  } catch (const RunEnded&) {
    // The thread cannot be joined, and a constructor is still using arguments on this stack.
    verb.scheduler().give_up("");
  }
}

std::string Host::describe_sleeping_threads() const {
  const std::string threads = report_sleeping_threads(run_.scheduler(), owner_);
  return threads.empty() ? "" : "\n\n" + threads;
}

const char* Host::name_for(const char* wanted) const {
  const std::lock_guard lock(mutex_);
  return nodes_.empty() && options_.name ? options_.name->c_str() : wanted;
}

void Host::note_node(const std::string& name) {
  if (std::this_thread::get_id() == main_thread_) is_in_main_loop_ = false;
  {
    const std::lock_guard lock(mutex_);
    // The first is the launched node, unless the constructor's result then says otherwise.
    if (nodes_.empty() || (made_.base && !is_started_)) owner_.name = "node " + name;
    nodes_.push_back(name);
  }
  if (is_executable_ && !is_interrupted_) announce(is_started_);
}

void Host::note_service(const std::string& name) {
  const std::lock_guard lock(mutex_);
  services_.insert(name);
}

void Host::note_parameter(const std::string& node, const std::string& name) {
  const std::lock_guard lock(mutex_);
  announcers_.insert(node);
  declared_.insert(name);
}

void Host::note_own_shutdown() {
  if (options_.may_shut_down) return;
  fail(owner_.name +
       " called rclcpp::shutdown(), which ends its process. If it is meant to, launch it with "
       ".may_shut_down = true.");
}

}  // namespace rehearse::ros
