// Random controls and faults on random graphs. The workers themselves keep the account against
// which the supervisor is checked.

#include <deque>
#include <random>
#include <set>

#include "support/workers.hpp"

namespace rehearse::test {
namespace {

struct Token {
  std::shared_ptr<void> census;
  bool is_in_use = false;
};

struct Account {
  std::string name;
  std::vector<std::pair<Account*, bool>> dependencies;
  std::vector<Account*> dependents;
  GraphNode* node = nullptr;
  Slot<Token>* borrowed = nullptr;
  Duration time_to_be_ready{};
  Duration time_to_stop{};
  int rounds = 0;

  bool is_at_work = false;
  bool is_ready = false;
  bool has_returned = false;
  bool was_stopped_alone = false;
  bool holds_token = false;
  /// A start that had been decided on by then may still happen.
  Duration ended_at = -1s;
};

class RandomSystem {
 public:
  explicit RandomSystem(uint32_t seed) : random_(seed) {
    for (int i = 0; i < 2; ++i) {
      executors_.push_back(&graph_.executor("executor" + std::to_string(i)));
      shared_.push_back(&graph_.resource<Token>("shared" + std::to_string(i)));
      shared_.back()->provide({census_});
    }
    executors_.front()->provide();
    for (int count = 2 + pick(7); count > 0; --count) add_node();
    supervisor_ = &quietly(graph_);
  }

  void act(std::set<std::string>& outcomes) {
    Account& account = accounts_[pick(accounts_.size())];
    GraphNode& node = *account.node;
    const auto note = [&](const auto& result) {
      outcomes.insert(result ? "success" : testing::PrintToString(result.error()).substr(0, 7));
    };
    switch (pick(12)) {
      case 0:
      case 1: return note(supervisor_->start());
      case 2: return note(supervisor_->teardown());
      case 3: return note(supervisor_->apply_control(node, static_cast<Control>(pick(3))));
      case 4: return node.request(static_cast<Control>(pick(3)));
      case 5: return note(supervisor_->start_node(node));
      case 6: account.was_stopped_alone = true; return note(supervisor_->stop_node(node));
      case 7: return note(node.inject(std::array{Fault::stall(), Fault::wedge()}.at(pick(2))));
      case 8: return note(node.inject(Fault::crash()));
      case 9: return node.clear_fault();
      case 10:
        hogged_until_ = std::max(hogged_until_, Scenario::now()) + 150ms;
        return note(node.inject(Fault::hog(150ms)));
      default: return Scenario::sleep_for(pick(300) * 1ms);
    }
  }

  void finish() {
    // Whatever is still wrong, it ends.
    (void)static_cast<bool>(supervisor_->teardown());
    for (Account& account : accounts_) account.node->clear_fault();
    Scenario::sleep_for(std::max<Duration>(hogged_until_ - Scenario::now(), 0s));
    ASSERT_TRUE(supervisor_->teardown());
    Scenario::sleep_for(1s);

    long tokens = 0;
    for (const Account& account : accounts_) {
      EXPECT_FALSE(account.node->is_running() || account.is_at_work) << account.name;
      EXPECT_TRUE(!account.holds_token || account.node->is_paused()) << account.name;
      tokens += account.holds_token ? 1 : 0;
    }
    for (Slot<Token>* slot : shared_) {
      const auto holds_it = [&](const Account& each) {
        return each.borrowed == slot && each.holds_token;
      };
      EXPECT_EQ(std::ranges::count_if(accounts_, holds_it) + (slot->is_filled() ? 1 : 0), 1)
          << slot->name();
      tokens += slot->is_filled() ? 1 : 0;
    }
    for (const auto& [slot, provider] : provided_) {
      EXPECT_TRUE(!slot->is_filled() || provider->node->is_paused()) << slot->name();
      tokens += slot->is_filled() ? 1 : 0;
    }
    EXPECT_EQ(census_.use_count() - 1, tokens);
  }

 private:
  int pick(size_t count) { return static_cast<int>(random_() % count); }

  NodeSpec random_spec(Account& account) {
    NodeSpec spec{.mode = static_cast<Mode>(pick(5) % 3), .ack_timeout = 400ms};
    for (Account& other : accounts_) {
      if (&other == &account || pick(3) != 0) continue;
      const bool needs_ready = pick(2) == 0;
      spec.deps.push_back(needs_ready ? ready(*other.node) : *other.node);
      account.dependencies.emplace_back(&other, needs_ready);
      other.dependents.push_back(&account);
    }
    spec.beat_timeout = 100ms;
    if (pick(2) == 0) spec.restart = RestartPolicy{.when_stale = pick(2) == 0};
    return spec;
  }

  void add_node() {
    Account& account = accounts_.emplace_back();
    account.name = "n" + std::to_string(accounts_.size());
    account.time_to_be_ready = pick(4) == 0 ? pick(120) * 1ms : 0ms;
    account.time_to_stop = pick(3) * 20ms;
    account.rounds = pick(6) == 0 ? 5 : -1;
    NodeSpec spec = random_spec(account);
    if (pick(8) == 0) {
      account.node = &graph_.thread(
          account.name,
          [this, &account](ThreadWorker& self) {
            const auto shift = begin_shift(self, account);
            self.set_ready();
            for (account.is_ready = true; self.tick(30ms);) self.beat();
            check_stop(account);
          },
          spec);
      return;
    }
    if (pick(3) == 0) spec.executor = executors_[pick(10) == 0 ? 1 : 0];
    auto& own = graph_.resource<Token>("of_" + account.name);
    const auto worker = [this, &account](Worker& self, Provider<Token> out, auto&... token) {
      out.provide({census_});
      return work(self, account, std::array<Token*, 1>{&token...}.front());
    };
    if (pick(2) == 0) {
      account.node = &graph_.node(account.name, worker, spec, provides(own));
    } else {
      account.borrowed = provided_.empty() || pick(2) == 0
                             ? shared_[pick(2)]
                             : provided_[pick(provided_.size())].first;
      account.node =
          &graph_.node(account.name, worker, spec, provides(own), lend(*account.borrowed));
    }
    provided_.emplace_back(&own, &account);
  }

  Task<> work(Worker& self, Account& account, Token* token) {
    const auto shift = begin_shift(self, account);
    account.holds_token = token != nullptr;
    EXPECT_FALSE(token != nullptr && std::exchange(token->is_in_use, true)) << account.name;
    const auto give_back = on_destruction([token, &account] {
      if (std::exchange(account.holds_token, false)) token->is_in_use = false;
    });
    co_await self.sleep(account.time_to_be_ready);
    self.set_ready();
    account.is_ready = true;
    for (int round = 0; co_await self.tick(30ms); self.beat()) {
      if (++round != account.rounds) continue;
      account.has_returned = true;
      co_return;
    }
    check_stop(account);
    co_await self.delay(account.time_to_stop);
  }

  std::shared_ptr<void> begin_shift(WorkerBase& self, Account& account) {
    const auto rest = [&account] {
      account.is_at_work = false;
      account.ended_at = Scenario::now();
    };
    account.has_returned = account.is_ready = false;
    check_start(account);
    self.on_resume([this, &account] { check_start(account); });
    self.on_pause([rest, &account] {
      check_stop(account);
      rest();
    });
    return on_destruction(rest);
  }

  void check_start(Account& account) const {
    EXPECT_FALSE(std::exchange(account.is_at_work, true)) << account.name << " runs twice";
    for (const auto& [other, needs_ready] : account.dependencies) {
      const bool has_just_ended = other->ended_at == Scenario::now() ||
                                  (other->ended_at >= 0s && Scenario::now() <= hogged_until_);
      EXPECT_TRUE(other->is_at_work || other->has_returned || has_just_ended)
          << account.name << " before " << other->name;
      EXPECT_TRUE(other->is_ready || !needs_ready)
          << account.name << " before " << other->name << " was ready";
    }
  }

  static void check_stop(Account& account) {
    // The graph is being destroyed, or the order was not promised.
    if (!account.node->is_running() || account.was_stopped_alone) return;
    for (const Account* other : account.dependents)
      EXPECT_FALSE(other->is_at_work) << account.name << " was stopped under " << other->name;
  }

  std::mt19937 random_;
  std::shared_ptr<void> census_ = std::make_shared<int>();
  std::deque<Account> accounts_;
  std::vector<ExecutorSlot*> executors_;
  std::vector<Slot<Token>*> shared_;
  std::vector<std::pair<Slot<Token>*, Account*>> provided_;
  Duration hogged_until_{};
  Graph graph_;
  Supervisor* supervisor_ = nullptr;
};

SCENARIO(Sim, RandomControlsAndFaultsKeepOrderAndResources) {
  std::set<std::string> outcomes;
  for (uint32_t seed = 0; seed < 200 && !HasFailure(); ++seed) {
    SCOPED_TRACE("graph " + std::to_string(seed));
    RandomSystem system(seed);
    for (int step = 0; step < 40; ++step) system.act(outcomes);
    system.finish();
  }
  EXPECT_THAT(outcomes, ElementsAre("Disable", "Executo", "NoShell", "NotRunn", "ReadyDe",
                                    "Resourc", "Shutdow", "success"));
}

/// In the live world under ThreadSanitizer, this is the test of the supervisor's locking.
SCENARIO(Concurrency, ControlsAndFaultsComeFromSeveralThreadsAtOnce) {
  Graph graph;
  auto& port = graph.resource<int>("port");
  port.provide(0);
  std::vector<GraphNode*> nodes;
  NodeSpec spec{.beat_timeout = 5ms,
                .gate_timeout = 200ms,
                .ack_timeout = amply,
                .restart = RestartPolicy{.backoff = 1ms, .budget = 1000}};
  const auto add = [&](GraphNode& node) {
    nodes.push_back(&node);
    spec.mode = nodes.size() % 3 == 1 ? Mode::Pause : Mode::Terminate;
  };
  add(graph.thread(
      "thread",
      [](ThreadWorker& self, const Receiver<Int32>& in) {
        for (; !self.is_stopping(); self.beat()) self.next(in, 1ms);
      },
      spec, reads<Int32>("out")));
  spec.deps = {"thread"};
  for (const std::string side : {"left", "right"}) {
    spec.executor = &graph.executor(side);
    spec.executor->provide();
    add(graph.node(side + "_counter", count_up, spec, writes<Int32>("in")));
    add(graph.node<Doubler>(side + "_doubler", spec));
  }
  add(graph.node("borrower", borrowing, spec, lend(port)));
  auto& supervisor = up(graph);

  std::atomic<int> meddlers = 2;
  const auto meddle = [&](uint32_t seed) {
    std::mt19937 random(seed);
    for (int step = 0; step < 300; ++step, std::this_thread::sleep_for(500us)) {
      GraphNode& node = *nodes[random() % nodes.size()];
      const std::array faults{Fault::stall(), Fault::wedge(), Fault::crash(), Fault::hog(1ms)};
      if (node.is_stale()) node.request(Control::Restart);
      if (!node.inject(faults.at(random() % faults.size()))) continue;
      std::this_thread::sleep_for(500us);
      node.clear_fault();
    }
    --meddlers;
  };
  {
    const std::jthread first(meddle, 1);
    const std::jthread second(meddle, 2);
    while (meddlers > 0) {
      EXPECT_TRUE(supervisor.teardown());
      (void)static_cast<bool>(supervisor.start());
      sleep_for(15ms);
    }
  }
  ASSERT_TRUE(supervisor.teardown());
  ASSERT_TRUE(supervisor.start());
  expect<Int32>("out", {}, {.since = mark()});
  ASSERT_TRUE(supervisor.teardown());
  EXPECT_EQ(port.take(), nodes.back()->lives());
}

}  // namespace
}  // namespace rehearse::test
