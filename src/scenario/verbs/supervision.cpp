#include "rehearse/scenario/verbs/supervision.hpp"

#include "rehearse/events/matchers.hpp"
#include "rehearse/scenario/internal/expectation.hpp"
#include "rehearse/scenario/internal/refutation.hpp"
#include "rehearse/scenario/internal/rosout.hpp"
#include "rehearse/scenario/verbs/common.hpp"
#include "rehearse/supervisor/internal/plan.hpp"
#include "rehearse/supervisor/internal/surroundings.hpp"

namespace rehearse {
namespace {

class Stage : public detail::Surroundings {
 public:
  explicit Stage(Run& run) : run_(run) {}

  Bus& bus() override { return run_.bus(); }
  UnitSettings unit_settings() override { return run_.unit_settings(); }
  void note(const Relation& relation) override { run_.recordings().note(relation); }
  std::unique_ptr<detail::Enclosure> enclose() override { return run_.ros().enclose(); }
  [[nodiscard]] bool survives_exceptions() const override { return false; }

  void perform(const char* name, const std::string& subject, const Location& where,
               const std::function<Stop()>& body) override {
    rehearse::perform(name, subject, where, [&](Verb& verb) { verb.check(body()); });
  }

  std::function<void()> when_ignored(const std::string& error, const Location& where) override {
    return fail_if_called(error, where);
  }

 private:
  Run& run_;
};

}  // namespace

Descriptor node_event(std::string node, Change change, const Condition& detail) {
  std::vector<FieldCondition> fields{{"change", std::string(to_text(change))}};
  if (!detail.is_anything()) fields.push_back({"detail", detail});
  return {.kind = EventKind::Lifecycle,
          .name = std::move(node),
          .condition = matches(fields),
          .change = change};
}

Supervisor& SupervisionVerbs::supervise(Graph& graph, const SupervisorOptions& options,
                                        const Location& where) {
  return *perform("supervise", "", where, [&](Verb& verb) {
    Run& run = verb.run();
    watch_rosout(verb);
    Supervisor& supervisor = detail::supervise(graph, std::make_unique<Stage>(run), options);
    run.supervisors().emplace_back(graph.plan().supervisor);
    for (const detail::NodeRecord* node : graph.plan().nodes) {
      if (node->spec.beat_timeout)
        run.streams().beat_timeouts().insert_or_assign(node->name, *node->spec.beat_timeout);
    }
    return &supervisor;
  });
}

Event SupervisionVerbs::expect_event(const Descriptor& event, const ExpectOptions& options,
                                     const Location& where) {
  return detail::expect("expect_event", event, options, where);
}

void SupervisionVerbs::refute_event(const Descriptor& event, const RefuteOptions& options,
                                    const Location& where) {
  perform("refute_event", event.name, where, [&](Verb& verb) {
    const Target target = verb.bind(event, options.ns, options.qos);
    RefuteOptions widened = options;
    // Otherwise a node that has just fallen silent would pass.
    if (event.change == Change::Stale && Duration(options.timeout) == default_refute_window)
      widened.timeout =
          default_refute_window + verb.run().streams().beat_timeouts().at(target.stream().name());
    require_silence(verb, target, widened);
  });
}

}  // namespace rehearse
