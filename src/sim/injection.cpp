#include "rehearse/sim/internal/injection.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "rehearse/bus/names.hpp"
#include "rehearse/events/link_fault.hpp"
#include "rehearse/kernel/error.hpp"
#include "rehearse/message/text_record.hpp"

namespace rehearse {
namespace {

using FaultKind = LinkFault::Kind;

bool edits_numbers(const LinkFault& fault) {
  return fault.kind >= FaultKind::Bias && fault.kind <= FaultKind::NotANumber;
}

bool is_of(const Endpoint& endpoint, const std::optional<std::string>& node) {
  return !node || node_of(endpoint.owner) == *node;
}

void validate(const LinkFault& fault, const LinkOptions& options) {
  require_non_negative(fault.span, "fault's duration");
  require_non_negative(options.after, "fault's .after");
  require_positive(options.lasting, "fault's .lasting");
  if (std::isnan(options.chance) || options.chance <= 0 || options.chance > 1)
    throw UsageError(
        fmt::format("the chance is {}, but must be above 0 and at most 1", options.chance));
  if (options.times == 0) throw UsageError("a fault with .times = 0 would never strike");
  if (!std::isfinite(fault.amount)) throw UsageError("a bias or a noise must be finite");
}

}  // namespace

std::string to_text(const LinkFault& fault) {
  switch (fault.kind) {
    case FaultKind::Drop: return "drop";
    case FaultKind::DropResponse: return "drop of the response";
    case FaultKind::Delay: return "delay by " + format_span(fault.span);
    case FaultKind::Duplicate: return "duplicate";
    case FaultKind::Reorder: return "reorder";
    case FaultKind::Bias: return fmt::format("bias of {} by {}", fault.path, fault.amount);
    case FaultKind::Noise: return fmt::format("noise of {} on {}", fault.amount, fault.path);
    case FaultKind::Freeze: return "freeze of " + fault.path;
    case FaultKind::NotANumber: return "NaN in " + fault.path;
    case FaultKind::Edit: return "edit";
    case FaultKind::SlowDiscovery: return "discovery slowed by " + format_span(fault.span);
    default:
      return fmt::format("partition of {} from {}", fmt::join(fault.sides.first, ", "),
                         fault.sides.second.empty()
                             ? "all others"
                             : fmt::to_string(fmt::join(fault.sides.second, ", ")));
  }
}

Injection::Injection(Bus& bus, std::string pattern, LinkFault fault, LinkOptions options,
                     uint64_t seed)
    : bus_(bus),
      pattern_(std::move(pattern)),
      fault_(std::move(fault)),
      options_(std::move(options)),
      seed_(seed),
      edit_(fault_) {
  validate(fault_, options_);
  options_.responses = options_.responses || fault_.kind == FaultKind::DropResponse;
  for (const Endpoint* subscription : bus.graph().find(Role::Subscription, pattern_)) {
    if (edits_numbers(fault_) && subscription->message != nullptr)
      edit_.check(*subscription->message);
  }
}

void Injection::begin() {
  if (stage_ != Stage::Pending) return;
  stage_ = Stage::Active;
  began_at_ = bus_.scheduler().now();
  first_new_endpoint_ = bus_.graph().endpoints().size();
  is_hiding_ = fault_.kind == FaultKind::Partition;
  log(pattern_, "injected");
}

void Injection::end() {
  if (std::exchange(stage_, Stage::Over) == Stage::Active) log(pattern_, "healed");
}

void Injection::apply(const Link& link, Passage& passage) {
  const bool is_on = is_active() || hides(link.from, link.to);
  if (passage.is_lost || !is_on || !applies_to(link) || is_intra_process(link.from, link.to))
    return;
  // Not the next of a stream of numbers, so that a message fares alike under any schedule.
  const Endpoint& counter = link.kind == EventKind::Response ? link.to : link.from;
  const uint64_t message = mix(counter.id, link.sequence);
  Dice dice(mix(seed_, message));
  const bool is_new = last_struck_ != message;
  if (dice.fraction() > options_.chance || (is_new && strikes_ >= options_.times)) {
    was_used_ = true;
    return;
  }
  if (!strike(link, passage, dice)) return;
  was_used_ = true;
  last_struck_ = message;
  strikes_ += is_new ? 1 : 0;
  log(public_name(link.to.name), "struck", link.from.owner, link.to.owner);
}

bool Injection::applies_to(const Link& link) const {
  if (fault_.kind == FaultKind::Partition) return are_on_opposite_sides(link.from, link.to);
  return fault_.kind != FaultKind::SlowDiscovery &&
         (link.kind == EventKind::Response) == options_.responses && covers(link.to.name) &&
         is_of(link.from, options_.from) && is_of(link.to, options_.to);
}

bool Injection::separates(const Endpoint& first, const Endpoint& second) const {
  return is_active() && are_on_opposite_sides(first, second);
}

std::optional<Duration> Injection::separates_since(const Endpoint& first, const Endpoint& second) {
  if (!separates(first, second)) return std::nullopt;
  was_used_ = true;
  return began_at_;
}

bool Injection::hides(const Endpoint& first, const Endpoint& second) {
  if (!is_hiding_ || !are_unknown_across(first, second)) return false;
  return was_used_ = true;
}

std::function<bool(const Endpoint&, const Endpoint&)> Injection::reveal() {
  return [this, was_hiding = std::exchange(is_hiding_, false)](const Endpoint& first,
                                                               const Endpoint& second) {
    return was_hiding && are_unknown_across(first, second);
  };
}

Duration Injection::hide(const Endpoint& endpoint) {
  if (stage_ != Stage::Active || fault_.kind != FaultKind::SlowDiscovery ||
      endpoint.maker == &bus_.scheduler().root_owner() || !covers(endpoint.name) ||
      !is_of(endpoint, options_.from) || !is_of(endpoint, options_.to)) {
    return {};
  }
  was_used_ = true;
  if (Dice(mix(seed_, endpoint.id)).fraction() > options_.chance || strikes_ >= options_.times)
    return {};
  ++strikes_;
  log(public_name(endpoint.name), "struck", "", endpoint.owner);
  return fault_.span;
}

bool Injection::covers(const std::string& name) const {
  return fnmatch(pattern_.c_str(), name.c_str(), 0) == 0 ||
         fnmatch(pattern_.c_str(), public_name(name).c_str(), 0) == 0;
}

bool Injection::are_on_opposite_sides(const Endpoint& first, const Endpoint& second) const {
  if (fault_.kind != FaultKind::Partition) return false;
  const auto side_of = [this](const Endpoint& end) {
    const auto& [ours, theirs] = fault_.sides;
    // A node that is not named, such as a transform listener's, goes with its process.
    for (const std::string& node : {node_of(end.owner), node_of(process_of(end))}) {
      if (std::ranges::count(ours, node) > 0) return 1;
      if (std::ranges::count(theirs, node) > 0) return -1;
    }
    return theirs.empty() ? -1 : 0;
  };
  return side_of(first) * side_of(second) == -1;
}

bool Injection::are_unknown_across(const Endpoint& first, const Endpoint& second) const {
  // A verb makes its endpoint on first use, but stands for a peer that was there all along.
  const auto is_new = [this](const Endpoint& endpoint) {
    return endpoint.id >= first_new_endpoint_ && endpoint.maker != &bus_.scheduler().root_owner();
  };
  return (has_ended_leases_ || is_new(first) || is_new(second)) &&
         are_on_opposite_sides(first, second);
}

bool Injection::strike(const Link& link, Passage& passage, Dice& dice) {
  switch (fault_.kind) {
    case FaultKind::Drop:
    case FaultKind::DropResponse: passage.is_lost = true; break;
    case FaultKind::Delay: passage.delay = std::min(passage.delay + fault_.span, forever); break;
    case FaultKind::Duplicate: ++passage.copies; break;
    case FaultKind::Reorder:
      if (passage.may_swap) passage.swap_within = fault_.span;
      return passage.may_swap;
    case FaultKind::Edit: passage.message = fault_.editor(passage.message); break;
    case FaultKind::Partition:
      // DDS sends a message again only if both ends are reliable, and still matched.
      passage.is_cut =
          link.to.receiving_qos.value_or(link.to.qos).reliability == Reliability::Reliable &&
          !hides(link.from, link.to);
      passage.is_lost = !passage.is_cut;
      break;
    default: {
      AnyMessage edited = edit_.apply(passage.message, dice);
      if (!edited) return false;
      passage.message = std::move(edited);
    }
  }
  return true;
}

void Injection::log(const std::string& name, const char* change, const std::string& from,
                    const std::string& to) {
  const MessageType& type = link_fault_type();
  bus_.log().record(bus_.log().stream(EventKind::Fault, name, type),
                    {.time = bus_.scheduler().now(),
                     .payload = text_record(type, {name, change, to_text(fault_), from, to})});
}

}  // namespace rehearse
