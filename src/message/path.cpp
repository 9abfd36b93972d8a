#include "rehearse/message/path.hpp"

#include <charconv>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "rehearse/kernel/error.hpp"
#include "rehearse/kernel/spelling.hpp"
#include "rehearse/message/print.hpp"

namespace rehearse {
namespace {

Shape step_into_field(Shape shape, const std::string& name, const std::string& path) {
  if (shape.kind() != Shape::Kind::Message) {
    throw UsageError(fmt::format("{} looks for field {} in a {}, which has no fields", quote(path),
                                 quote(name), shape.name()));
  }
  const MessageType& type = *shape.field().message;
  if (const Field* field = type.find(name)) return Shape(*field);
  std::vector<std::string> names;
  for (const Field& field : type.fields()) names.push_back(field.name);
  throw UsageError(fmt::format("{} has no field {}.{} Its fields are: {}", type.name(), quote(name),
                               did_you_mean(name, names), fmt::join(names, ", ")));
}

Shape step_into_list(Shape shape, size_t index, const std::string& path) {
  if (shape.kind() != Shape::Kind::List) {
    throw UsageError(fmt::format("{} indexes a {}, which is no list", quote(path), shape.name()));
  }
  if (const size_t length = shape.field().length; length != 0 && index >= length) {
    throw UsageError(
        fmt::format("{} is past the end of a list of at most {}", quote(path), length));
  }
  return shape.element();
}

}  // namespace

FieldPath::FieldPath(std::string text) : text_(std::move(text)), steps_(parse(text_)) {}

/// The steps of "poses[2].position.x", or none if that is not a path.
std::vector<FieldPath::Step> FieldPath::parse(std::string_view path) {
  std::vector<Step> steps;
  for (;;) {
    const std::string_view name = path.substr(0, path.find_first_of(".[]"));
    if (name.empty()) return {};
    steps.emplace_back(std::string(name));
    path.remove_prefix(name.size());
    if (path.starts_with('[')) {
      size_t index = 0;
      const auto [end, error] = std::from_chars(path.data() + 1, path.data() + path.size(), index);
      path.remove_prefix(end - path.data());
      if (error != std::errc() || !path.starts_with(']')) return {};
      steps.emplace_back(index);
      path.remove_prefix(1);
    }
    if (path.empty()) return steps;
    if (!path.starts_with('.')) return {};
    path.remove_prefix(1);
  }
}

Shape FieldPath::check(Shape shape, const std::string& parent) const {
  if (steps_.empty()) {
    throw UsageError(quote(text_) + R"( is not a path such as "pose.x" or "ranges[3]")");
  }
  const std::string full = join_path(parent, text_);
  for (const Step& step : steps_) {
    const auto* name = std::get_if<std::string>(&step);
    shape = name != nullptr ? step_into_field(shape, *name, full)
                            : step_into_list(shape, std::get<size_t>(step), full);
  }
  return shape;
}

std::optional<FieldValue> FieldPath::find_in(FieldValue value) const {
  for (const Step& step : steps_) {
    if (const auto* name = std::get_if<std::string>(&step)) {
      value = value.get(*value.shape().field().message->find(*name));
    } else if (std::get<size_t>(step) < value.size()) {
      value = value.at(std::get<size_t>(step));
    } else {
      return std::nullopt;
    }
  }
  return value;
}

std::string join_path(const std::string& path, const std::string& field) {
  return path.empty() ? field : path + "." + field;
}

}  // namespace rehearse
