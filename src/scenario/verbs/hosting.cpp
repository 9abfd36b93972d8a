#include "rehearse/scenario/verbs/hosting.hpp"

#include "rehearse/scenario/internal/rosout.hpp"
#include "rehearse/scenario/verbs/nodes.hpp"

namespace rehearse {
namespace {

Attempt bring_up(const std::string& node, const LaunchOptions& options, const Location& where) {
  const CallOptions call{.timeout = options.startup_timeout};
  for (const auto& [from, transition] :
       {std::pair(NodeState::Unconfigured, NodeTransition::Configure),
        std::pair(NodeState::Inactive, NodeTransition::Activate)}) {
    if (NodeVerbs::get_state(node, call, where) != from) continue;
    if (Attempt attempt = NodeVerbs::try_transition(node, transition, call, where); !attempt)
      return attempt;
  }
  return {};
}

class LaunchedNode : public detail::Launch {
 public:
  LaunchedNode(Run& run, Guest guest, bool is_repeatable, LaunchOptions options)
      : Launch(run, is_repeatable), guest_(std::move(guest)), options_(std::move(options)) {}

  /// The run keeps it.
  static std::shared_ptr<LaunchedNode> make(Verb& verb, const Guest& guest, bool is_repeatable,
                                            const LaunchOptions& options) {
    auto node = std::make_shared<LaunchedNode>(verb.run(), guest, is_repeatable, options);
    verb.run().launches().push_back(node);
    return node;
  }

  Attempt attempt(Verb& verb) {
    watch_rosout(verb);
    const RosSession::Started started = run().ros().start(verb, guest_, options_);
    hosting_ = started.hosting;
    if (!started.refusal) {
      note_start(started.hosting->name());
      started.hosting->on_return([this] { note_exit("returned"); });
    }
    verb.settle_sim();
    if (started.refusal) return {false, *started.refusal};
    if (!started.has_lifecycle || !options_.activate) return {};
    return bring_up(name(), options_, verb.where());
  }

  void discard(Verb& verb) {
    hosting_.load()->discard(verb);
    note_exit("stopped");
  }

  void begin(Verb& verb) override {
    if (const Attempt result = attempt(verb); !result) verb.fail(": " + result.reason);
  }

  [[nodiscard]] std::shared_ptr<void> object() const override { return hosting_.load()->object(); }

 private:
  std::string end(Verb& verb) override {
    ending() == detail::Ending::Interrupt ? hosting_.load()->interrupt(verb)
                                          : hosting_.load()->stop(verb);
    return "stopped";
  }
  /// In real time nothing can end a thread that a program has not offered to end.
  [[nodiscard]] bool can_crash() const override { return !guest_.executable || run().is_sim(); }
  void crash(Verb& verb) override { hosting_.load()->crash(verb); }
  void stall(bool is_stalled) override { hosting_.load()->stall(is_stalled); }
  void hog(Duration span) override { hosting_.load()->hog(span); }

  Guest guest_;
  LaunchOptions options_;
  std::atomic<Hosting*> hosting_ = nullptr;
};

std::shared_ptr<detail::Launch> require_launch(const char* name, const std::string& subject,
                                               const Guest& guest, bool is_repeatable,
                                               const LaunchOptions& options,
                                               const Location& where) {
  return perform(name, subject, where, [&](Verb& verb) {
    const auto node = LaunchedNode::make(verb, guest, is_repeatable, options);
    node->begin(verb);
    return node;
  });
}

Attempt attempt_launch(const char* name, const std::string& subject, const Guest& guest,
                       const LaunchOptions& options, const Location& where) {
  return perform(name, subject, where, [&](Verb& verb) {
    const auto node = LaunchedNode::make(verb, guest, false, options);
    Attempt attempt = node->attempt(verb);
    if (!attempt) node->discard(verb);
    return attempt;
  });
}

}  // namespace

std::shared_ptr<detail::Launch> detail::host(const char* verb, const std::type_info& type,
                                             const NodeFactory& make, bool is_repeatable,
                                             const LaunchOptions& options, const Location& where) {
  const bool has_arguments = options.ns || options.name || !options.remap.empty() ||
                             !options.parameters.empty() || !options.parameter_file.empty();
  if (std::string_view(verb) == "adopt" && has_arguments) {
    throw UsageError(
        "adopt cannot change the names or the parameters of a node that exists already");
  }
  return require_launch(verb, demangle(type.name()), {.make = make}, is_repeatable, options, where);
}

Attempt detail::try_host(const std::type_info& type, const NodeFactory& make,
                         const LaunchOptions& options, const Location& where) {
  return attempt_launch("try_launch", demangle(type.name()), {.make = make}, options, where);
}

Hosted<> HostingVerbs::launch_component(const std::string& package, const std::string& class_name,
                                        const LaunchOptions& options, const Location& where) {
  return Hosted<>(require_launch("launch_component", class_name,
                                 {.component = {{package, class_name}}}, true, options, where));
}

Attempt HostingVerbs::try_launch_component(const std::string& package,
                                           const std::string& class_name,
                                           const LaunchOptions& options, const Location& where) {
  return attempt_launch("try_launch_component", class_name, {.component = {{package, class_name}}},
                        options, where);
}

std::shared_ptr<detail::Launch> detail::host_executable(const std::string& package,
                                                        const std::string& program,
                                                        const LaunchOptions& options,
                                                        const Location& where) {
  return require_launch("launch_executable", program, {.executable = {{package, program}}}, true,
                        options, where);
}

}  // namespace rehearse
