#include "rehearse/scenario/verbs/logs.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "rehearse/kernel/spelling.hpp"
#include "rehearse/message/print.hpp"
#include "rehearse/scenario/internal/diagnosis.hpp"
#include "rehearse/scenario/internal/expectation.hpp"
#include "rehearse/scenario/internal/refutation.hpp"
#include "rehearse/scenario/internal/rosout.hpp"

namespace rehearse {
namespace {

using rcl_interfaces::msg::Log;

bool is_within(const std::string& logger, const std::string& parent) {
  return logger == parent || logger.starts_with(parent + ".");
}

Target bind_lines(Verb& verb, const Condition& text, const LogOptions& options) {
  std::vector<FieldCondition> fields;
  if (options.level > LogLevel::Debug) {
    fields.push_back(
        {"level", satisfies([least = options.level](
                                uint8_t level) { return level >= static_cast<uint8_t>(least); },
                            fmt::format("{} or above", to_text(options.level)))});
  }
  if (options.logger) {
    fields.push_back(
        {"name", satisfies([parent = *options.logger](
                               const std::string& logger) { return is_within(logger, parent); },
                           quote(*options.logger))});
  }
  if (!text.is_anything()) fields.push_back({"msg", text});

  Target target = watch_rosout(verb);
  if (!fields.empty()) target.condition = matches(fields);
  target.condition->check(Shape(type_of<Log>()), "");
  return target;
}

/// A logger that no node has would make any refutation pass.
void require_logger(Verb& verb, const std::string& logger) {
  std::vector<std::string> loggers;
  for (const Endpoint* publisher : ever(verb.graph(), Role::Publisher, "/rosout")) {
    const std::string node = node_of(publisher->owner);
    if (node.empty()) continue;
    loggers.push_back(logger_of(node));
    if (is_within(logger, loggers.back()) || is_within(loggers.back(), logger)) return;
  }
  verb.fail(fmt::format(": no node logs as {}.{}", quote(logger), did_you_mean(logger, loggers)));
}

}  // namespace

Target watch_rosout(Verb& verb) { return verb.bind(message<Log>("/rosout"), "/", Qos::rosout()); }

Log LogVerbs::expect_log(const LogText& text, const LogOptions& options, const Location& where) {
  return perform("expect_log", "", where, [&](Verb& verb) {
    verb.start_timeout(options.timeout);
    return await_match(verb, bind_lines(verb, text, options), options.since).as<Log>();
  });
}

void LogVerbs::refute_log(const LogText& text, const LogOptions& options, const Location& where) {
  perform("refute_log", "", where, [&](Verb& verb) {
    require_silence(verb, bind_lines(verb, text, options),
                    {.timeout = options.timeout.value_or(default_refute_window),
                     .since = options.since,
                     .allow_untaken = options.allow_untaken});
    if (options.logger) require_logger(verb, *options.logger);
  });
}

}  // namespace rehearse
