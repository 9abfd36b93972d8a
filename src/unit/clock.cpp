#include "rehearse/unit/clock.hpp"

#include <utility>

#include <rosgraph_msgs/msg/clock.hpp>

#include "rehearse/bus/stamp.hpp"

namespace rehearse {

RosClock::~RosClock() {
  for (Ticker* ticker : tickers_) ticker->clock_ = nullptr;
}

void RosClock::set(Duration time) {
  simulated_ = time;
  for (Ticker* ticker : tickers_) ticker->follow_clock();
}

Duration time_in(const AnyMessage& clock_message) {
  return from_stamp(clock_message.copy_as<rosgraph_msgs::msg::Clock>().clock);
}

Ticker::Ticker(Scheduler& scheduler, RosClock* clock, const Owner& owner, Duration period,
               std::function<void()> callback)
    : scheduler_(scheduler),
      owner_(owner),
      clock_(clock != nullptr && clock->is_simulated() ? clock : nullptr),
      period_(require_positive(period, "period")),
      job_(scheduler, owner, "its " + format_span(period) + " timer",
           [this, callback = std::move(callback)] {
             if (clock_ == nullptr) {
               skip_to_future();
               job_.post_at(next_);
             }
             callback();
           }) {
  if (clock_ != nullptr) clock_->tickers_.push_back(this);
  reset();
}

Ticker::~Ticker() {
  if (clock_ != nullptr) std::erase(clock_->tickers_, this);
}

void Ticker::reset() {
  job_.cancel();
  next_ = now() + period_;
  if (clock_ == nullptr) job_.post_at(next_);
}

void Ticker::cancel() {
  job_.cancel();
  next_ = Duration::max();
}

void Ticker::follow_clock() {
  if (next_ == Duration::max()) return;
  if (now() >= next_) {
    skip_to_future();
    if (owner_.stalls > 0) job_.cancel();
    job_.post();
  } else if (now() < next_ - period_) {
    next_ = now() + period_;  // Time went back to before the last tick.
  }
}

void Ticker::skip_to_future() { next_ += ((now() - next_) / period_ + 1) * period_; }

}  // namespace rehearse
