#include "rehearse/bus/names.hpp"

#include <fmt/format.h>

#include "rehearse/kernel/error.hpp"
#include "rehearse/kernel/text.hpp"
#include "rehearse/message/print.hpp"

namespace rehearse {
namespace {

/// DDS allows 255 characters, and ROS 2 reserves eight for its prefixes.
constexpr size_t longest_name = 247;

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

bool is_word_letter(char letter) {
  return is_digit(letter) || (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') ||
         letter == '_';
}

/// Checks `full`, which starts with a slash. `given` is what the user wrote.
void validate(std::string_view full, std::string_view given, const char* what) {
  const auto refuse = [&](std::string_view reason) {
    throw UsageError(fmt::format("{} is not a valid {}: {}", quote(given), what, reason));
  };
  if (given.empty()) refuse("it is empty");
  if (full.ends_with('/')) refuse("it ends with a slash");
  if (full.size() > longest_name) refuse("it is longer than 247 characters in full");
  for (size_t i = 1; i < full.size(); ++i) {
    if (full[i] != '/' && !is_word_letter(full[i])) {
      refuse("it may contain only letters, digits and underscores, between slashes");
    }
    if (full[i - 1] == '/' && full[i] == '/') refuse("it has two slashes in a row");
    if (full[i - 1] == '/' && is_digit(full[i])) refuse("a part of it starts with a digit");
  }
}

}  // namespace

NodeName::NodeName(std::string_view name, std::string_view ns) : name_(name), ns_(ns) {
  if (!ns_.starts_with('/')) ns_.insert(0, "/");
  if (ns_ != "/") validate(ns_, ns, "namespace");
  if (name_.find('/') != std::string::npos) {
    throw UsageError(quote(name) + " is not a valid node name: it contains a slash");
  }
  validate("/" + name_, name, "node name");
}

std::string NodeName::resolve(std::string_view name) const {
  std::string text(name);
  if (text == "~" || text.starts_with("~/")) text.replace(0, 1, full());
  if (text.find('{') != std::string::npos) {
    text = replace_all(text, "{node}", name_);
    text = replace_all(text, "{ns}", ns_);
    text = replace_all(text, "{namespace}", ns_);
  }
  if (!text.starts_with('/')) text.insert(0, prefix());
  validate(text, name, "name");
  return text;
}

Remapping::Remapping(NodeName node, const std::map<std::string, std::string>& rules)
    : node_(std::move(node)) {
  for (const auto& [from, to] : rules) rules_[node_.resolve(from)] = node_.resolve(to);
}

std::string Remapping::resolve(std::string_view name) const {
  std::string full = node_.resolve(name);
  const auto rule = rules_.find(full);
  return rule == rules_.end() ? full : rule->second;
}

}  // namespace rehearse
