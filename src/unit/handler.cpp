#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "rehearse/kernel/spelling.hpp"
#include "rehearse/unit/internal/handler_core.hpp"

namespace rehearse {
namespace {

bool is_input(const Port& port) { return port.kind != Port::Kind::Output; }

std::vector<Port> inputs_among(std::vector<Port> ports) {
  std::erase_if(ports, std::not_fn(is_input));
  return ports;
}

}  // namespace

HandlerCore::HandlerCore(UnitHost& host, std::string name, const HandlerOptions& options,
                         std::vector<Port> ports, detail::HandlerFunction function)
    : host_(host),
      scheduler_(host.bus().scheduler()),
      owner_(host.owner()),
      name_(std::move(name)),
      runs_at_a_rate_(options.sync.kind == Sync::Kind::Rate),
      duration_(require_non_negative(options.duration, "duration")),
      ports_(std::move(ports)),
      function_(std::move(function)),
      synchronizer_(options.sync, inputs_among(ports_)),
      again_(scheduler_, owner_, name_, [this] { run_if_ready(); }),
      finish_(scheduler_, scheduler_.add_owner(owner_.name), name_, [this] { finish(); }),
      remarks_(host.bus().remarks()) {
  for (Port& port : ports_) {
    port.topic = host.resolve(port.topic);
    if (!is_input(port)) {
      writers_.emplace_back(host.bus(), owner_, port.topic, *port.type, port.options.qos);
      continue;
    }
    if (std::ranges::count(inlets_, port.topic, &Inlet::topic) > 0) {
      throw UsageError(fmt::format("it has two inputs on \"{}\"", port.topic));
    }
    inlets_.emplace_back(host, port.topic, *port.type, port.options.qos,
                         [this, input = inlets_.size()](const AnyMessage& message) {
                           synchronizer_.add(input, message);
                           if (!runs_at_a_rate_) run_if_ready();
                         });
  }
  if (runs_at_a_rate_) {
    ticker_.emplace(scheduler_, &host.clock(), owner_, *options.sync.span,
                    [this] { run_if_ready(); });
  }
  remark_ = remarks_.insert(remarks_.end(), [this] { return remark(); });
}

HandlerCore::~HandlerCore() {
  remarks_.erase(remark_);
  if (running_) scheduler_.resume(owner_);
}

void HandlerCore::run_if_ready() {
  std::optional<std::vector<Synchronizer::Batch>> inputs = synchronizer_.take();
  if (!inputs) return;
  std::vector<Synchronizer::Batch> batches(ports_.size());
  for (size_t i = 0, input = 0; i < ports_.size(); ++i) {
    if (is_input(ports_[i])) batches[i] = std::move((*inputs)[input++]);
  }
  ++runs_;
  scheduler_.unlocked([&] { function_(batches); });
  for (size_t i = 0; i < ports_.size(); ++i) {
    if (batches[i].empty() && !ports_[i].is_optional) {
      throw UsageError(fmt::format(R"(handler "{}" did not set its required output "{}")", name_,
                                   ports_[i].topic));
    }
  }
  running_ = std::move(batches);
  if (duration_ == Duration{} || !scheduler_.is_virtual()) return finish();
  owner_.is_paused = true;
  finish_.post_at(scheduler_.now() + duration_);
}

void HandlerCore::finish() {
  // A run that a stall has interrupted gets on only afterwards.
  if (owner_.is_paused && owner_.stalls > 0) return finish_.post_at(scheduler_.now() + duration_);
  const std::vector<Synchronizer::Batch> batches = *std::exchange(running_, std::nullopt);
  for (size_t i = 0, output = 0; i < ports_.size(); ++i) {
    if (is_input(ports_[i])) continue;
    for (const AnyMessage& message : batches[i]) writers_[output].write(message);
    ++output;
  }
  if (owner_.is_paused) scheduler_.resume(owner_);
  if (synchronizer_.may_have_more()) again_.post();
}

uint64_t HandlerCore::dropped(std::optional<std::string_view> topic) const {
  const std::string name = topic ? host_.resolve(*topic) : "";
  std::vector<std::string> names;
  uint64_t count = 0;
  for (size_t i = 0; i < inlets_.size(); ++i) {
    names.push_back(inlets_[i].topic());
    if (!topic || names.back() == name) count += inlets_[i].dropped() + synchronizer_.dropped(i);
  }
  if (topic && std::ranges::count(names, name) == 0) {
    throw UsageError(fmt::format(R"(handler "{}" has no input "{}".{})", name_, name,
                                 did_you_mean(name, names)));
  }
  return count;
}

std::string HandlerCore::remark() const {
  std::string lines;
  bool is_notable = false;
  for (size_t i = 0; i < inlets_.size(); ++i) {
    const size_t held = synchronizer_.held(i);
    is_notable = is_notable || inlets_[i].dropped() + synchronizer_.dropped(i) > 0 ||
                 (runs_ == 0 && held > 0);
    lines += fmt::format(
        "\n  {}: {} waiting, {} lost to its .qos depth, {} unmatched, replaced or lost to its "
        ".buffer",
        inlets_[i].topic(), held, inlets_[i].dropped(), synchronizer_.dropped(i));
  }
  if (!is_notable) return "";
  return fmt::format("Handler \"{}\" of {} has had {}:{}", name_, owner_.name,
                     count_of(runs_, "run"), lines);
}

uint64_t Handler::runs() const { return lease_.use(std::mem_fn(&HandlerCore::runs)); }

uint64_t Handler::dropped() const {
  return lease_.use([](const HandlerCore& core) { return core.dropped(std::nullopt); });
}

uint64_t Handler::dropped(std::string_view topic) const {
  return lease_.use([&](const HandlerCore& core) { return core.dropped(topic); });
}

void Handler::close() const { lease_.close(); }

}  // namespace rehearse
