#include "rehearse/bag/player.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <rosgraph_msgs/msg/clock.hpp>

#include "rehearse/bus/stamp.hpp"

namespace rehearse {
namespace {

using namespace std::chrono_literals;
using rosgraph_msgs::msg::Clock;

/// A node makes its subscriptions one after another.
constexpr Duration discovery_rest = 200ms;
constexpr Duration longest_window = 30 * 24h;

}  // namespace

Player::Player(Bus& bus, const Owner& owner, Bag bag, ReplayOptions options, PlayerSetup setup)
    : bus_(bus),
      scheduler_(bus.scheduler()),
      owner_(owner),
      bag_(std::move(bag)),
      options_(std::move(options)),
      setup_(std::move(setup)),
      begin_(bag_.start() + std::min(require_non_negative(options_.from, "start of the window"),
                                     bag_.end() - bag_.start())),
      end_(bag_.start() + std::min<Duration>(options_.to, bag_.end() - bag_.start())),
      tracks_(bus, owner, bag_, options_, setup_.keeps_bytes),
      job_(scheduler_, owner, "its next message", [this] { step(); }),
      listener_(bus.graph(), scheduler_, owner, "a change in the graph",
                [this] { follow_graph(); }) {
  validate();
  follow_graph();
  if (!tracks_.played().empty()) return;
  for (const Track& track : tracks_.all()) {
    if (!track.problem.empty()) throw BagError(track.problem);
  }
  throw UsageError(
      std::ranges::any_of(tracks_.all(), &Track::is_selected)
          ? "there is nothing to replay: nodes publish every selected topic themselves. "
            "To play one anyway, name it in .even_if_published."
          : "there is nothing to replay: no selected topic has a message");
}

void Player::validate() const {
  if (const auto truncation = bag_.truncation(); truncation && !options_.allow_truncated) {
    throw BagError(*truncation +
                   ". To play what is there, pass .allow_truncated or --allow-truncated.");
  }
  require_positive(options_.clock_step, "clock_step");
  if (!std::isfinite(options_.rate) || options_.rate <= 0) {
    throw UsageError(fmt::format("the rate must be above zero, but is {}", options_.rate));
  }
  if (options_.loops == 0) throw UsageError("the number of loops must be above zero");
  const Duration length = bag_.end() - bag_.start();
  if (Duration(options_.from) > std::min<Duration>(length, options_.to)) {
    throw UsageError(fmt::format("the window is empty: it starts at {}, and ends at {}",
                                 format_span(options_.from), format_span(end_ - bag_.start())));
  }
  if (end_ - begin_ > longest_window) {
    throw UsageError(
        fmt::format("the bag spans {}, and the limit is 30 days. Its recorder's clock may have "
                    "jumped. Choose a "
                    "window.",
                    format_span(end_ - begin_)));
  }
}

void Player::follow_graph() {
  if (is_finished_) return;
  tracks_.survey();
  for (const std::string& mismatch : tracks_.qos_mismatches()) {
    if (reported_mismatches_.insert(mismatch).second && setup_.on_qos_mismatch)
      setup_.on_qos_mismatch(mismatch);
  }
  needs_ticks_ = is_clock_followed();
  if (needs_ticks_ && !setup_.set_clock && !clock_writer_) {
    clock_writer_ =
        std::make_unique<TopicWriter>(bus_, owner_, "/clock", type_of<Clock>(), Qos::latched());
  }
  if (!is_started_) return;
  job_.cancel();
  job_.post();
}

bool Player::is_clock_followed() const {
  if (!options_.clock || tracks_.plays_clock()) return false;
  if (setup_.set_clock) return true;
  // Two clocks would take turns.
  if (std::ranges::any_of(bus_.graph().find(Role::Publisher, "/clock"),
                          [](const Endpoint* publisher) { return is_of_a_node(*publisher); })) {
    return false;
  }
  return !scheduler_.is_virtual() || !bus_.graph().find(Role::Subscription, "/clock").empty();
}

Stop Player::await_audience(size_t needed, Duration deadline) {
  const auto is_ready = [&] {
    const Tracks::Audience audience = tracks_.audience();
    return audience.connected >= needed && audience.connecting == 0;
  };
  const auto& endpoints = bus_.graph().endpoints();
  for (size_t seen = 0; seen != endpoints.size();) {
    if (scheduler_.wait(is_ready, deadline) == Stop::Failed) return Stop::Failed;
    seen = endpoints.size();
    if (std::ranges::all_of(endpoints, &Endpoint::is_local) || scheduler_.now() >= deadline) break;
    if (scheduler_.sleep_until(scheduler_.now() + discovery_rest) == Stop::Failed)
      return Stop::Failed;
  }
  return is_ready() ? Stop::Done : Stop::Deadline;
}

void Player::start() {
  begin_pass();
  is_started_ = true;
  job_.post();
}

void Player::begin_pass() {
  const std::vector<std::string> latched = tracks_.played(true);
  if (!latched.empty() && begin_ > bag_.start()) {
    for (const BagMessage& message : bag_.messages({latched, Duration::min(), begin_ - 1ns})) {
      Track* track = &tracks_.of(*message.topic);
      const auto is_its = [track](const auto& entry) { return entry.first == track; };
      preamble_.emplace_back(track, tracks_.decode(message));
      if (std::cmp_greater(std::ranges::count_if(preamble_, is_its), track->latched_depth())) {
        preamble_.erase(std::ranges::find_if(preamble_, is_its));
      }
    }
  }
  reader_ = bag_.messages({tracks_.played(), begin_, end_});
  next_ = reader_->next();
  if (next_ == nullptr && preamble_.empty()) {
    throw UsageError("there is nothing to replay: no selected topic has a message in the window");
  }
  pass_start_ = scheduler_.now();
  position_ = begin_;
  last_tick_.reset();
  if (options_.clock && setup_.on_jump) setup_.on_jump(begin_);
}

void Player::end_pass() {
  reader_.reset();
  if (++passes_ == options_.loops) {
    is_finished_ = true;
  } else {
    // Time must pass, or a bag of one instant would loop without end.
    pass_start_ = scheduler_.now() + scaled(options_.clock_step, 1 / rate());
    job_.post_at(pass_start_);
  }
}

void Player::continue_soon() { scheduler_.is_virtual() ? job_.post_when_idle() : job_.post(); }

void Player::step() {
  if (scheduler_.is_virtual() && !scheduler_.is_idle()) return job_.post_when_idle();
  if (!reader_) {
    if (scheduler_.now() < pass_start_) return job_.post_at(pass_start_);
    begin_pass();
    return continue_soon();
  }

  Duration target = next_ != nullptr ? next_->time : end_;
  if (!preamble_.empty()) target = begin_;
  Duration time = target;
  if (needs_ticks_) {
    // A player that has fallen behind skips ticks, and never messages.
    const Duration step = options_.clock_step;
    const Duration tick =
        last_tick_ ? begin_ + (((*last_tick_ - begin_) / step + 1) * step) : begin_;
    time =
        std::min(target, std::max(tick, begin_ + scaled(scheduler_.now() - pass_start_, rate())));
  }
  const Duration due = pass_start_ + scaled(time - begin_, 1 / rate());
  if (scheduler_.now() < due) return job_.post_at(due);
  position_ = time;

  if (needs_ticks_ && std::exchange(last_tick_, time) != time) {
    setup_.set_clock ? setup_.set_clock(time)
                     : clock_writer_->write(AnyMessage(Clock().set__clock(to_stamp(time))));
  } else if (!preamble_.empty()) {
    send(*preamble_.front().first, preamble_.front().second);
    preamble_.pop_front();
  } else if (next_ != nullptr) {
    send(tracks_.of(*next_->topic), tracks_.decode(*next_));
    next_ = reader_->next();
  } else {
    return end_pass();
  }
  continue_soon();
}

void Player::send(Track& track, const AnyMessage& message) const {
  if (!track.is_played()) return;
  if (track.name != "/clock" || !setup_.set_clock) return track.writers.back()->write(message);
  setup_.set_clock(from_stamp(message.copy_as<Clock>().clock));
}

}  // namespace rehearse
