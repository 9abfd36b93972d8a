// `expect_matches_recording`.

#include "rehearse/bag/reference.hpp"

#include <algorithm>
#include <filesystem>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "rehearse/bag/compare.hpp"
#include "rehearse/bag/patterns.hpp"
#include "rehearse/message/print.hpp"
#include "rehearse/scenario/internal/diagnosis.hpp"
#include "rehearse/scenario/internal/doubtful_inputs.hpp"
#include "rehearse/scenario/internal/expectation.hpp"
#include "rehearse/scenario/internal/refutation.hpp"
#include "rehearse/scenario/internal/verb.hpp"
#include "rehearse/scenario/verbs/bags.hpp"

namespace rehearse {
namespace {

namespace fs = std::filesystem;

class ReferenceCheck {
 public:
  ReferenceCheck(Verb& verb, const std::string& path, const ReferenceOptions& options)
      : verb_(verb),
        run_(verb.run()),
        outputs_(run_.outputs()),
        path_(path),
        options_(options),
        // Other seeds are checked against what the scenario's own wrote.
        updates_((options.update || run_.settings().updates_references) &&
                 run_.settings().has_own_seed() && !run_.settings().is_repeat) {}

  void run() {
    finish_replays();
    outputs_.begin(verb_.scheduler().system_now(), 1);
    open_reference();
    await_last_answers();
    choose_topics();
    skip_answers_to_the_past();
    await_missing();
    for (const std::string& topic : topics_) require_all_heard(topic);

    const CompareSide actual = actual_side();
    outputs_.note_compared();
    if (reference_) {
      const std::string report = compare(expected_side(), actual, tolerances()).report;
      if (report.empty()) return;
      if (!updates_) {
        verb_.fail(fmt::format(": the outputs differ from the reference\n\n{}{}", report,
                               can_update(*reference_) && run_.is_sim()
                                   ? "\n\nIf they are right, run again with REHEARSE_UPDATE=1."
                                   : ""));
      }
    }
    update_reference(path_, reference_ ? std::optional(expected_side()) : std::nullopt, actual);
    fmt::print("Updated the reference {}\n", path_);
  }

 private:
  void finish_replays() {
    for (const Outputs::Source& source : outputs_.sources()) {
      if (!source.replay.is_finished()) source.replay.wait(verb_.where());
    }
    verb_.settle_sim();
  }

  void open_reference() {
    if (std::error_code ignored; !fs::exists(path_, ignored)) {
      if (updates_) return;
      throw UsageError("there is no such file. To write it, run again with REHEARSE_UPDATE=1.");
    }
    reference_ = run_.open_bag(path_, options_.types);
    for (const Outputs::Source& source : outputs_.sources()) {
      if (std::error_code ignored; fs::equivalent(source.path, path_, ignored)) source_ = &source;
    }
    const auto truncation = reference_->truncation();
    if (truncation && (source_ == nullptr || !source_->options.allow_truncated)) {
      throw BagError(*truncation);
    }
    if (source_ == nullptr) return;
    if (source_->options.loops > 1) {
      throw UsageError(
          "the bag has the outputs of one pass, and the replay loops. Keep a reference of its "
          "own.");
    }
    begin_ = source_->begin;
    since_ = std::max(since_, source_->since);
  }

  /// Lets the nodes work off their queues, and then runs the world for the window.
  void await_last_answers() {
    const Duration called_at = outputs_.time_at(verb_.scheduler().now());
    verb_.start_timeout(options_.timeout);
    verb_.wait([this] {
      return !verb_.scheduler().has_paused_owner() &&
             std::ranges::none_of(verb_.graph().endpoints(), [](const Endpoint& end) {
               return end.is_alive && end.queued > 0 && !is_infrastructure(end.name);
             });
    });
    verb_.start_timeout(require_non_negative(options_.window, "window"));
    verb_.wait([] { return false; });
    cutoff_ = outputs_.time_at(verb_.scheduler().now());
    // A recording says nothing about what came after its end.
    if (run_.is_sim() && !is_whole_reference()) {
      cutoff_ = source_ != nullptr ? source_->end + source_->shift : called_at;
    }
  }

  [[nodiscard]] bool is_whole_reference() const {
    return !reference_ || (source_ == nullptr && has_note(*reference_, reference_note));
  }

  [[nodiscard]] std::string name_in_world(const std::string& name) const {
    return source_ != nullptr ? source_->names.at(name) : name;
  }

  static bool is_latched(const BagTopic& topic) {
    return std::ranges::any_of(topic.offers, &Qos::is_latched);
  }

  [[nodiscard]] bool is_in_window(const BagMessage& message) const {
    return source_ == nullptr ||
           (message.time >= (is_latched(*message.topic) ? source_->begin : begin_) &&
            message.time <= source_->end);
  }

  [[nodiscard]] bool is_wanted(const std::string& topic) const {
    return !is_infrastructure(topic) && is_selected(options_.topics, options_.exclude, topic);
  }

  /// Returns the names in the world of all of the reference's topics.
  std::vector<std::string> choose_from_reference() {
    std::set<std::string> from_scenario;
    for (const Endpoint& end : verb_.graph().endpoints()) {
      if (!is_of_a_node(end) && end.sent > 0) from_scenario.insert(end.name);
    }
    std::vector<std::string> names;
    for (const std::string& own_name : topic_names(*reference_)) {
      const std::string& name = names.emplace_back(name_in_world(own_name));
      const bool is_input = from_scenario.contains(name);
      // The replayed bag does not say which messages of a shared topic were the nodes'.
      const bool is_output = source_ != nullptr ? from_nodes_.contains(name) && !is_input
                                                : from_nodes_.contains(name) || !is_input;
      if (is_wanted(name) && (is_output || !options_.topics.empty())) {
        topics_.insert(reference_topics_[own_name] = name);
      }
    }
    if (source_ != nullptr && options_.topics.empty()) {
      refuse_unused_topics();
      refuse_doubtful_inputs(from_scenario);
    }
    return names;
  }

  void choose_topics() {
    for (const Endpoint& end : verb_.graph().endpoints()) {
      if (end.role == Role::Publisher && !end.name.empty() && is_of_a_node(end)) {
        from_nodes_.emplace(end.name, end.type);
      }
    }
    std::vector<std::string> known =
        reference_ ? choose_from_reference() : std::vector<std::string>();
    const bool has_every_output = is_whole_reference() || has_note(*reference_, "scenario");
    for (const auto& [name, type] : from_nodes_) {
      if (std::ranges::count(known, name) > 0) continue;
      known.push_back(name);
      if (is_wanted(name) && (has_every_output || !options_.topics.empty())) topics_.insert(name);
    }
    require_matches(options_.topics, known, "the reference or the nodes");
    require_matches(options_.exclude, known, "the reference or the nodes");
    if (topics_.empty()) {
      throw UsageError("nothing was compared: no node publishes a selected topic of the reference");
    }
  }

  /// A bag does not say which of its topics were outputs. One that no node publishes any more would
  /// be replayed, and would drop out of the comparison.
  void refuse_unused_topics() const {
    std::set<std::string> unused;
    for (const BagTopic& topic : reference_->topics()) {
      const std::string name = name_in_world(topic.name);
      const auto hearers = ever(verb_.graph(), Role::Subscription, name);
      if (topic.count > 0 && is_wanted(name) && !from_nodes_.contains(name) &&
          !matches_any(source_->options.exclude, topic.name) &&
          std::ranges::all_of(hearers, &Endpoint::is_observer)) {
        unused.insert(quote(name));
      }
    }
    if (unused.empty()) return;
    std::vector<std::string> outputs;
    for (const auto& [name, type] : from_nodes_) {
      if (is_wanted(name)) outputs.push_back(quote(name));
    }
    throw UsageError(fmt::format(
        "an output may have been removed or renamed: no node uses the bag's {}.\nName the outputs, "
        "which are now .topics = {{{}}}, or the rest in .exclude.",
        fmt::join(unused, ", "), fmt::join(outputs, ", ")));
  }

  /// A lost output that another node subscribes to is replayed too, and then looks like an input.
  void refuse_doubtful_inputs(const std::set<std::string>& from_scenario) const {
    std::map<std::string, std::string> inputs;
    bool selects_an_output = false;
    for (const auto& [own_name, name] : source_->names) {
      if (is_infrastructure(name)) continue;
      if (from_nodes_.contains(name)) {
        selects_an_output = selects_an_output || matches_any(source_->options.topics, own_name);
      } else if (from_scenario.contains(name)) {
        inputs[own_name] = name;
      }
    }
    const bool are_inputs_named = !source_->options.topics.empty() && !selects_an_output;
    if (are_inputs_named) return;
    std::vector<std::string> doubtful;
    for (const std::string& name : find_doubtful_inputs(verb_.graph(), *reference_, inputs)) {
      if (is_wanted(name)) doubtful.push_back(quote(name));
    }
    if (doubtful.empty()) return;
    throw UsageError(fmt::format(
        "an output may have been lost: {} came from the replay, but one of the nodes may have "
        "published that when the bag was recorded.\nName those that are inputs in .exclude, or all "
        "of the outputs in .topics.",
        fmt::join(doubtful, ", ")));
  }

  /// A recording that begins in mid-stream has answers to inputs that it lacks. They are left out
  /// if they come before the first input, and the nodes have said nothing by then either.
  void skip_answers_to_the_past() {
    if (source_ == nullptr) return;
    std::vector<std::string> inputs;
    for (const auto& [own_name, name] : source_->names) {
      const auto hearers = ever(verb_.graph(), Role::Subscription, name);
      if (!is_infrastructure(name) && !from_nodes_.contains(name) &&
          !std::ranges::all_of(hearers, &Endpoint::is_observer)) {
        inputs.push_back(own_name);
      }
    }
    BagReader heard = reference_->messages({inputs, begin_, begin_ + default_time_tolerance});
    const BagMessage* first = heard.next();
    if (first == nullptr) return;
    BagReader said = outputs_.read().messages({std::vector(topics_.begin(), topics_.end()),
                                               begin_ + source_->shift,
                                               first->time + source_->shift - Duration(1)});
    if (said.next() == nullptr) begin_ = first->time;
  }

  void await_missing() {
    if (!reference_) return;
    if (source_ != nullptr && (begin_ > reference_->start() || source_->end < reference_->end())) {
      for (const BagMessage& message :
           reference_->messages({topic_names(expected_side()), source_->begin, source_->end})) {
        if (is_in_window(message)) ++expected_counts_[name_in_world(message.topic->name)];
      }
    } else {
      for (const BagTopic& topic : reference_->topics()) {
        expected_counts_[name_in_world(topic.name)] += topic.count;
      }
    }
    verb_.start_timeout(options_.timeout);
    verb_.wait([this] {
      return std::ranges::all_of(topics_, [this](const std::string& topic) {
        return outputs_.count(topic) >= expected_counts_[topic];
      });
    });
  }

  void require_all_heard(const std::string& topic) const {
    if (outputs_.lost_through(topic) > since_) {
      throw UsageError(
          fmt::format("the backlog of {} overflowed. Watch it earlier.", quote(topic)));
    }
    const auto publishers = ever(verb_.graph(), Role::Publisher, topic);
    for (const Endpoint* publisher : publishers) {
      // A replay subscribes to every output, and the reference is about what the replay causes.
      if (publisher->found_no_peer <= since_ || run_.streams().is_subscribed_to_outputs()) continue;
      throw UsageError(
          fmt::format("{} found no subscriber of {} in another process, and so may have held a "
                      "message back. Call watch<T> first.",
                      publisher->owner, quote(topic)));
    }
    if (std::ranges::all_of(publishers, &Endpoint::is_local)) return;
    if (!run_.streams().is_watched(topic)) {
      throw UsageError(fmt::format(
          "another process publishes {}, which was not watched. Call watch<T> before the replay.",
          quote(topic)));
    }
    require_hearing(verb_,
                    {.known = &run_.streams().at(EventKind::Message, topic), .condition = {}},
                    options_.since);
  }

  [[nodiscard]] Duration origin() const {
    if (source_ != nullptr) return source_->start;
    return outputs_.sources().empty() ? outputs_.time_at({}) : outputs_.sources().front().start;
  }

  [[nodiscard]] CompareSide expected_side() const {
    return {*reference_,
            "the reference",
            reference_topics_,
            origin(),
            [this](const BagMessage& message) { return is_in_window(message); },
            source_ != nullptr && run_.is_sim() ? source_->end : Duration::max()};
  }

  /// Past the cutoff it has only the messages that make up the reference's number.
  CompareSide actual_side() {
    CompareSide side{outputs_.read(),
                     "this run",
                     {},
                     origin() + (source_ != nullptr ? source_->shift : Duration{})};
    for (const std::string& topic : topics_) side.topics[topic] = topic;
    std::map<std::string, uint64_t> last_seq;
    std::map<std::string, uint64_t> counts;
    const BagSelection compared{std::vector(topics_.begin(), topics_.end())};
    if (side.bag.end() > cutoff_) {
      for (const BagMessage& message : side.bag.messages(compared)) {
        const std::string& topic = message.topic->name;
        if (message.sequence > since_ && ++counts[topic] <= expected_counts_[topic]) {
          last_seq[topic] = message.sequence;
        }
      }
    }
    side.admits = [this, last_seq](const BagMessage& message) mutable {
      return message.sequence > since_ &&
             (message.time <= cutoff_ || message.sequence <= last_seq[message.topic->name]);
    };
    return side;
  }

  [[nodiscard]] Tolerances tolerances() const {
    return {options_.tolerance, options_.tolerances, options_.ignore,
            options_.time_tolerance.value_or(run_.is_sim() ? default_time_tolerance : forever)};
  }

  Verb& verb_;
  Run& run_;
  Outputs& outputs_;
  const std::string& path_;
  const ReferenceOptions& options_;
  bool updates_;

  std::optional<Bag> reference_;
  /// The replay, if it is of the reference itself.
  const Outputs::Source* source_ = nullptr;
  /// Then where the comparison begins, in its time.
  Duration begin_{};
  uint64_t since_ = options_.since.seq;
  Duration cutoff_{};
  /// The types of the topics that nodes have advertised.
  std::map<std::string, std::string> from_nodes_;
  /// Those to compare, by their names in the world.
  std::set<std::string> topics_;
  /// The same, for those that the reference has, by their names there.
  std::map<std::string, std::string> reference_topics_;
  std::map<std::string, uint64_t> expected_counts_;
};

}  // namespace

void BagVerbs::expect_matches_recording(const std::string& path, const ReferenceOptions& options,
                                        const Location& where) {
  perform("expect_matches_recording", path, where,
          [&](Verb& verb) { ReferenceCheck(verb, path, options).run(); });
}

}  // namespace rehearse
