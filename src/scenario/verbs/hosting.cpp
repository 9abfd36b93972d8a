#include "rehearse/scenario/verbs/hosting.hpp"

#include "rehearse/scenario/internal/rosout.hpp"
#include "rehearse/scenario/verbs/nodes.hpp"

namespace rehearse {
namespace {

struct Launch {
  detail::Hosting* hosting;
  Attempt attempt;
};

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

Launch launch_guest(Verb& verb, const Guest& guest, const LaunchOptions& options) {
  watch_rosout(verb);
  const RosSession::Started started = verb.run().ros().start(verb, guest, options);
  Launch launch{started.hosting, {}};
  if (started.refusal) launch.attempt = {false, *started.refusal};
  verb.settle_sim();
  if (launch.attempt && started.has_lifecycle && options.activate) {
    launch.attempt = bring_up(started.hosting->name(), options, verb.where());
  }
  return launch;
}

detail::Hosting& require_launch(const char* name, const std::string& subject, const Guest& guest,
                                const LaunchOptions& options, const Location& where) {
  return *perform(name, subject, where, [&](Verb& verb) {
    const Launch launch = launch_guest(verb, guest, options);
    if (!launch.attempt) verb.fail(": " + launch.attempt.reason);
    return launch.hosting;
  });
}

Attempt attempt_launch(const char* name, const std::string& subject, const Guest& guest,
                       const LaunchOptions& options, const Location& where) {
  return perform(name, subject, where, [&](Verb& verb) {
    const Launch launch = launch_guest(verb, guest, options);
    if (!launch.attempt) launch.hosting->discard(verb);
    return launch.attempt;
  });
}

}  // namespace

detail::Hosting& detail::host(const char* verb, const std::type_info& type, const NodeFactory& make,
                              const LaunchOptions& options, const Location& where) {
  const bool has_arguments = options.ns || options.name || !options.remap.empty() ||
                             !options.parameters.empty() || !options.parameter_file.empty();
  if (std::string_view(verb) == "adopt" && has_arguments) {
    throw UsageError(
        "adopt cannot change the names or the parameters of a node that exists already");
  }
  return require_launch(verb, demangle(type.name()), {.make = make}, options, where);
}

Attempt detail::try_host(const std::type_info& type, const NodeFactory& make,
                         const LaunchOptions& options, const Location& where) {
  return attempt_launch("try_launch", demangle(type.name()), {.make = make}, options, where);
}

Hosted<> HostingVerbs::launch_component(const std::string& package, const std::string& class_name,
                                        const LaunchOptions& options, const Location& where) {
  return Hosted<>(require_launch("launch_component", class_name,
                                 {.component = {{package, class_name}}}, options, where));
}

Attempt HostingVerbs::try_launch_component(const std::string& package,
                                           const std::string& class_name,
                                           const LaunchOptions& options, const Location& where) {
  return attempt_launch("try_launch_component", class_name, {.component = {{package, class_name}}},
                        options, where);
}

detail::Hosting& detail::host_executable(const std::string& package, const std::string& program,
                                         const LaunchOptions& options, const Location& where) {
  return require_launch("launch_executable", program, {.executable = {{package, program}}}, options,
                        where);
}

}  // namespace rehearse
