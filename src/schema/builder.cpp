#include <algorithm>
#include <charconv>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "rehearse/kernel/error.hpp"
#include "rehearse/kernel/text.hpp"
#include "rehearse/message/print.hpp"
#include "rehearse/schema/internal/definitions.hpp"

namespace rehearse {
namespace {

constexpr size_t deepest_nesting = 64;

/// Types that rosidl derives from each service and action, for which `@` stands.
const std::map<std::string_view, std::string_view> wrappers_by_suffix{
    {"_Event",
     "service_msgs/ServiceEventInfo info\n@_Request[<=1] request\n@_Response[<=1] response"},
    {"_FeedbackMessage", "unique_identifier_msgs/UUID goal_id\n@_Feedback feedback"},
    {"_GetResult_Request", "unique_identifier_msgs/UUID goal_id"},
    {"_GetResult_Response", "int8 status\n@_Result result"},
    {"_SendGoal_Request", "unique_identifier_msgs/UUID goal_id\n@_Goal goal"},
    {"_SendGoal_Response", "bool accepted\ntime stamp"}};

/// What those hold, which a schema therefore does not mention.
const std::map<std::string, std::string_view> protocol_types{
    {"action_msgs/msg/GoalInfo", "unique_identifier_msgs/UUID goal_id\ntime stamp"},
    {"action_msgs/srv/CancelGoal_Request", "GoalInfo goal_info"},
    {"action_msgs/srv/CancelGoal_Response", "int8 return_code\nGoalInfo[] goals_canceling"},
    {"builtin_interfaces/msg/Duration", "int32 sec\nuint32 nanosec"},
    {"builtin_interfaces/msg/Time", "int32 sec\nuint32 nanosec"},
    {"service_msgs/msg/ServiceEventInfo",
     "uint8 event_type\ntime stamp\nchar[16] client_gid\nint64 sequence_number"},
    {"unique_identifier_msgs/msg/UUID", "uint8[16] uuid"}};

void define_if_implied(const std::string& name, Definitions& definitions) {
  if (const auto known = protocol_types.find(name); known != protocol_types.end()) {
    return parse_msg(known->second, name, definitions);
  }
  for (const auto& [suffix, text] : wrappers_by_suffix) {
    if (!name.ends_with(suffix)) continue;
    parse_msg(replace_all(text, "@", name.substr(0, name.size() - suffix.size())), name,
              definitions);
  }
}

}  // namespace

std::string full_type_name(std::string_view name) {
  if (std::ranges::count(name, '/') != 1) return std::string(name);
  // The name of a message has no underscore, and those of the parts of other interfaces do.
  const std::string_view part = name.substr(std::min(name.find('_', name.find('/')), name.size()));
  if (part == "_Request" || part == "_Response" || part == "_Event")
    return replace_all(name, "/", "/srv/");
  const bool is_of_an_action = part == "_Goal" || part == "_Result" ||
                               part.starts_with("_Feedback") || part.starts_with("_SendGoal_") ||
                               part.starts_with("_GetResult_");
  return replace_all(name, "/", is_of_an_action ? "/action/" : "/msg/");
}

std::string interface_of(const std::string& name) {
  if (name.find("/msg/") != std::string::npos) return name;
  return name.substr(0, name.find('_', name.rfind('/')));
}

size_t parse_length(std::string_view digits) {
  uint32_t length = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), length);
  if (error != std::errc() || end != digits.end() || length == 0) {
    throw SchemaError(quote(digits) + " is not a possible length");
  }
  return length;
}

const MessageType& TypeBuilder::build(const std::string& name) try {
  return *find(name).type;
} catch (const UsageError& error) {
  throw SchemaError(error.what());
}

TypeBuilder::Built TypeBuilder::find(const std::string& name) {
  if (const auto again = std::ranges::find(open_, name); again != open_.end()) {
    throw SchemaError(fmt::format("it is recursive: {} holds {}",
                                  fmt::join(again, open_.end(), " holds "), name));
  }
  auto found = built_.find(name);
  if (found == built_.end() && open_.size() < deepest_nesting) {
    found = built_.emplace(name, make(name)).first;
  }
  if (found == built_.end() || open_.size() + found->second.depth > deepest_nesting) {
    throw SchemaError(fmt::format("it nests more than {} types deep", deepest_nesting));
  }
  return found->second;
}

TypeBuilder::Built TypeBuilder::make(const std::string& name) {
  if (!definitions_.contains(name) && lookup_) {
    if (const MessageType* type = lookup_(name)) return {type, 1};
  }
  if (!definitions_.contains(name)) define_if_implied(name, definitions_);
  if (!definitions_.contains(name)) {
    throw SchemaError(fmt::format("there is no definition of {}{}", name,
                                  open_.empty() ? "" : ", which " + open_.back() + " holds"));
  }
  open_.push_back(name);
  std::vector<Field> fields;
  std::set<std::string_view> names;
  size_t depth = 0;
  for (const Declaration& declaration : definitions_.at(name)) {
    if (!names.insert(declaration.field.name).second) {
      throw SchemaError(fmt::format("{} has two fields named {}", name, declaration.field.name));
    }
    fields.push_back(declaration.field);
    if (declaration.type.empty()) continue;
    const Built nested = find(declaration.type);
    fields.back().message = nested.type;
    depth = std::max(depth, nested.depth);
  }
  open_.pop_back();
  return {&MessageType::define(name, fields), depth + 1};
}

}  // namespace rehearse
