#pragma once

// A generated ROS 2 system: a few processes, and steps that they take one after another. A seed
// gives the same one to the scenario and to each process.
//
// The generator avoids what DDS leaves to chance, such as a burst into a short queue that is being
// emptied, so that each step leads to one state.

#include <algorithm>
#include <chrono>
#include <string>
#include <vector>

#include <rehearse/kernel/policy.hpp>
#include <rmw/qos_profiles.h>

namespace rehearse::differential {

/// Every deadline, lifespan and liveliness lease.
inline constexpr std::chrono::milliseconds qos_period(600);

struct Entity {
  enum class Kind : uint8_t { Publisher, Subscription, Server, Client, ActionServer, ActionClient };

  Kind kind;
  size_t process;
  /// Each process has two nodes.
  size_t node;
  std::string name;
  rmw_qos_profile_t qos = rmw_qos_profile_default;
  bool is_intra_process = false;
  bool ignores_local_publications = false;
  /// It is not spun until a Release step, so its queue fills.
  bool is_held = false;
  std::string filter = {};
};

struct Step {
  enum class Kind : uint8_t {
    Create,
    Destroy,
    Send,  ///< Publishes `count` messages, makes `count` calls, or sends a goal of kind `count`.
    Release,
    Interrupt,
    Crash,
    OutliveLeases,  ///< Waits until the others have given up on a process that crashed.
  };

  Kind kind;
  size_t process;
  size_t entity = 0;
  size_t count = 0;
};

struct Program {
  size_t processes;
  std::vector<Entity> entities = {};
  std::vector<Step> steps = {};
};

class Generator {
 public:
  explicit Generator(uint64_t seed) : dice_(seed), program_{2 + dice_.below(2)} {
    for (size_t i = 0, count = 1 + dice_.below(2); i < count; ++i) {
      topics_.push_back({"/topic" + std::to_string(i),
                         static_cast<Timing>(std::min<uint64_t>(dice_.below(8), 4)),
                         dice_.one_in(3), dice_.one_in(2)});
    }
    is_running_.assign(program_.processes, true);
    for (size_t left = 10 + dice_.below(10); left > 0; --left) add_step();
    if (dice_.one_in(2)) end_a_process();
    for (const size_t entity : std::vector(living_)) release(entity);
  }

  [[nodiscard]] const Program& program() const { return program_; }

 private:
  enum class Timing : uint8_t { Lifespan, Deadline, AutomaticLease, ManualLease, None };

  struct Topic {
    std::string name;
    Timing timing;
    bool is_mostly_latched;
    /// Only then is it known which latched messages a short queue ends up with.
    bool has_one_publisher;
    size_t publishers = 0;
  };

  void add_step() {
    const uint64_t roll = dice_.below(20);
    if (living_.size() < 2 || roll < 8) return create();
    const size_t entity = living_[dice_.below(living_.size())];
    if (roll == 8) {
      std::erase(living_, entity);
      program_.steps.push_back({Step::Kind::Destroy, program_.entities[entity].process, entity});
    } else if (roll == 9) {
      release(entity);
    } else {
      send();
    }
  }

  void create() {
    size_t process = dice_.below(program_.processes);
    while (!is_running_[process]) process = (process + 1) % program_.processes;
    Entity entity{Entity::Kind::Publisher, process, dice_.below(2), ""};
    if (has_calls_ && dice_.one_in(2)) {
      make_call_end(entity);
    } else {
      make_topic_end(entity, topics_[dice_.below(topics_.size())]);
    }
    living_.push_back(program_.entities.size());
    held_.push_back(entity.is_held);
    program_.steps.push_back({Step::Kind::Create, process, program_.entities.size()});
    program_.entities.push_back(entity);
  }

  /// A name has one server at most, since ROS 2 does not say which of two answers.
  void make_call_end(Entity& entity) {
    entity.name = has_actions_ ? "/action" : "/service";
    const bool is_server = !has_server_ && dice_.one_in(2);
    has_server_ = has_server_ || is_server;
    if (has_actions_) {
      entity.kind = is_server ? Entity::Kind::ActionServer : Entity::Kind::ActionClient;
      return;
    }
    entity.kind = is_server ? Entity::Kind::Server : Entity::Kind::Client;
    entity.qos = rmw_qos_profile_services_default;
    if (dice_.one_in(6)) entity.qos.reliability = RMW_QOS_POLICY_RELIABILITY_BEST_EFFORT;
    if (dice_.one_in(8)) entity.qos.reliability = RMW_QOS_POLICY_RELIABILITY_SYSTEM_DEFAULT;
    if (dice_.one_in(8)) entity.qos.durability = RMW_QOS_POLICY_DURABILITY_SYSTEM_DEFAULT;
  }

  void make_topic_end(Entity& entity, Topic& topic) {
    const bool is_publisher =
        topic.publishers == 0 ? !dice_.one_in(3) : !topic.has_one_publisher && dice_.one_in(3);
    topic.publishers += is_publisher ? 1 : 0;
    entity.kind = is_publisher ? Entity::Kind::Publisher : Entity::Kind::Subscription;
    entity.name = topic.name;
    choose_qos(entity.qos, topic, is_publisher);
    avoid_faults_of_fast_dds(entity);
    entity.is_intra_process = entity.qos.history == RMW_QOS_POLICY_HISTORY_KEEP_LAST &&
                              entity.qos.durability == RMW_QOS_POLICY_DURABILITY_VOLATILE &&
                              dice_.one_in(3);
    if (is_publisher) return;
    entity.ignores_local_publications = dice_.one_in(5);
    entity.is_held = dice_.one_in(3);
    if (!entity.is_held || !topic.has_one_publisher) {
      entity.qos.depth = 100;
      if (entity.qos.history == RMW_QOS_POLICY_HISTORY_SYSTEM_DEFAULT)
        entity.qos.history = RMW_QOS_POLICY_HISTORY_KEEP_LAST;
    }
    avoid_faults_of_cyclone_dds(entity);
    // Whether a message that is filtered out counts as a sign of life depends on which end filters.
    if (dice_.one_in(5) && entity.qos.liveliness != RMW_QOS_POLICY_LIVELINESS_MANUAL_BY_TOPIC) {
      entity.filter =
          one_of<const char*>({"data > %0", "data BETWEEN 2 AND 4", "NOT (data = 1 OR data = %0)",
                               "data > 2 OR data = 1 AND data < 2", "%0 <> data",
                               "data < 2 AND data > 0 OR data = 4", "data NOT BETWEEN %0 AND 0x3"});
    }
  }

  void choose_qos(rmw_qos_profile_t& qos, const Topic& topic, bool is_publisher) {
    qos.depth = one_of<size_t>({1, 2, 3, 10});
    if (dice_.one_in(6)) qos.history = RMW_QOS_POLICY_HISTORY_KEEP_ALL;
    if (dice_.one_in(is_publisher ? 6 : 3))
      qos.reliability = RMW_QOS_POLICY_RELIABILITY_BEST_EFFORT;
    if (dice_.one_in(8) != topic.is_mostly_latched)
      qos.durability = RMW_QOS_POLICY_DURABILITY_TRANSIENT_LOCAL;
    // Between two best-effort ends, Fast DDS sends a latched message once, perhaps before the
    // match.
    if (qos.reliability == RMW_QOS_POLICY_RELIABILITY_BEST_EFFORT &&
        is_publisher != latches_best_effort_publishers_)
      qos.durability = RMW_QOS_POLICY_DURABILITY_VOLATILE;
    if (dice_.one_in(8)) qos = rmw_qos_profile_system_default;
    if (dice_.one_in(is_publisher ? 6 : 3)) return;
    const rmw_time_t period = rmw_time_from_nsec(Duration(qos_period).count());
    if (topic.timing == Timing::Lifespan) qos.lifespan = period;
    if (topic.timing == Timing::Deadline) qos.deadline = period;
    if (topic.timing == Timing::ManualLease)
      qos.liveliness = RMW_QOS_POLICY_LIVELINESS_MANUAL_BY_TOPIC;
    if (topic.timing == Timing::ManualLease || topic.timing == Timing::AutomaticLease)
      qos.liveliness_lease_duration = period;
  }

  /// Fast DDS 2.9 keeps one record of a publisher's liveliness for each participant, and tells a
  /// second subscription only of changes. It also takes any other participant's automatic assertion
  /// for everybody's, and misses its own. docs/differences.md lists both.
  void avoid_faults_of_fast_dds(Entity& entity) const {
    const auto has_lease = [](const Entity& each) {
      return each.qos.liveliness_lease_duration.nsec > 0;
    };
    const auto clashes = [&](const Entity& other) {
      const bool is_automatic = std::min(entity.qos.liveliness, other.qos.liveliness) !=
                                RMW_QOS_POLICY_LIVELINESS_MANUAL_BY_TOPIC;
      const bool are_publishers =
          entity.kind == Entity::Kind::Publisher && other.kind == entity.kind;
      if (!has_lease(other)) return false;
      if (are_publishers) return is_automatic && other.process != entity.process;
      return other.process == entity.process && (is_automatic || other.kind == entity.kind);
    };
    if (has_lease(entity) && std::ranges::any_of(program_.entities, clashes)) {
      entity.qos.liveliness = RMW_QOS_POLICY_LIVELINESS_SYSTEM_DEFAULT;
      entity.qos.liveliness_lease_duration = {};
    }
  }

  /// Cyclone DDS 0.10 also gives the history that one subscription asks for to the best-effort ones
  /// of its participant. And history can keep a publisher with manual liveliness alive for good.
  void avoid_faults_of_cyclone_dds(Entity& subscription) const {
    if (subscription.qos.liveliness == RMW_QOS_POLICY_LIVELINESS_MANUAL_BY_TOPIC)
      subscription.qos.durability = RMW_QOS_POLICY_DURABILITY_VOLATILE;
    const auto is_best_effort = [](const Entity& each) {
      return each.qos.reliability == RMW_QOS_POLICY_RELIABILITY_BEST_EFFORT;
    };
    const auto is_latched = [](const Entity& each) {
      return each.qos.durability == RMW_QOS_POLICY_DURABILITY_TRANSIENT_LOCAL;
    };
    for (const Entity& other : program_.entities) {
      const bool is_neighbour = other.kind == subscription.kind &&
                                other.process == subscription.process &&
                                other.name == subscription.name;
      if (!is_neighbour) continue;
      if (other.qos.liveliness == RMW_QOS_POLICY_LIVELINESS_MANUAL_BY_TOPIC)
        subscription.qos.durability = RMW_QOS_POLICY_DURABILITY_VOLATILE;
      if (is_latched(other) && !is_best_effort(other) && is_best_effort(subscription))
        subscription.qos.reliability = RMW_QOS_POLICY_RELIABILITY_RELIABLE;
      if (is_best_effort(other) && !is_best_effort(subscription))
        subscription.qos.durability = RMW_QOS_POLICY_DURABILITY_VOLATILE;
    }
  }

  void send() {
    std::vector<size_t> senders;
    std::ranges::copy_if(living_, std::back_inserter(senders), [this](size_t entity) {
      const Entity::Kind kind = program_.entities[entity].kind;
      return kind == Entity::Kind::Publisher || kind == Entity::Kind::Client ||
             kind == Entity::Kind::ActionClient;
    });
    if (senders.empty()) return create();
    const size_t index = senders[dice_.below(senders.size())];
    const Entity& sender = program_.entities[index];
    // A publisher can send again only what its history still has.
    const size_t most =
        sender.kind == Entity::Kind::ActionClient ? 4 : std::clamp<size_t>(sender.qos.depth, 1, 3);
    size_t count = 1 + dice_.below(most);
    // A short queue that has been released is being emptied, so a burst would race with that.
    for (const size_t other : living_) {
      const Entity& receiver = program_.entities[other];
      if (receiver.kind == Entity::Kind::Subscription && receiver.name == sender.name &&
          !held_[other])
        count = std::clamp<size_t>(receiver.qos.depth, 1, count);
    }
    program_.steps.push_back({Step::Kind::Send, sender.process, index, count});
  }

  void release(size_t entity) {
    if (!held_[entity]) return;
    held_[entity] = false;
    program_.steps.push_back({Step::Kind::Release, program_.entities[entity].process, entity});
  }

  /// What follows a crash is short, so that it is over before the participant's lease.
  void end_a_process() {
    const size_t process = dice_.below(program_.processes);
    is_running_[process] = false;
    std::erase_if(living_,
                  [&](size_t entity) { return program_.entities[entity].process == process; });
    const bool crashes = dice_.one_in(2);
    if (crashes) {
      for (const size_t entity : std::vector(living_)) release(entity);
    }
    program_.steps.push_back({crashes ? Step::Kind::Crash : Step::Kind::Interrupt, process});
    add_step();
    if (crashes && dice_.one_in(5)) program_.steps.push_back({Step::Kind::OutliveLeases, process});
    add_step();
  }

  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return std::data(choices)[dice_.below(choices.size())];
  }

  Dice dice_;
  Program program_;
  bool has_calls_ = dice_.one_in(2);
  bool has_actions_ = dice_.one_in(2);
  bool latches_best_effort_publishers_ = dice_.one_in(3);
  bool has_server_ = false;
  std::vector<Topic> topics_;
  std::vector<bool> is_running_;
  std::vector<size_t> living_;
  /// By entity.
  std::vector<bool> held_;
};

inline Program generate(uint64_t seed) { return Generator(seed).program(); }

}  // namespace rehearse::differential
