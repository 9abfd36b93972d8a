#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "rehearse/kernel/time.hpp"
#include "rehearse/message/any_message.hpp"

namespace rehearse {

/// Something that goes wrong between a sender and a receiver. For a service it strikes requests,
/// unless it is told to strike responses.
struct LinkFault {
  enum class Kind : uint8_t {
    Drop,
    DropResponse,
    Delay,
    Duplicate,
    Reorder,
    Bias,
    Noise,
    Freeze,
    NotANumber,
    Edit,
    SlowDiscovery,
    Partition,
  };

  static LinkFault drop() { return {Kind::Drop}; }
  /// The server does the work, and the client never hears of it.
  static LinkFault drop_response() { return {Kind::DropResponse}; }
  /// Later messages wait behind a delayed one.
  static LinkFault delay(Span span) { return {Kind::Delay, span}; }
  static LinkFault duplicate() { return {Kind::Duplicate}; }
  /// A message changes places with the next, if that comes `within` this time.
  static LinkFault reorder(Span within = std::chrono::seconds(1)) {
    return {Kind::Reorder, within};
  }

  // These change every number at or under `path`. Integers are rounded, and stay in their range.

  static LinkFault bias(std::string path, double offset) {
    return {Kind::Bias, {}, std::move(path), offset};
  }
  /// Gaussian.
  static LinkFault noise(std::string path, double standard_deviation) {
    return {Kind::Noise, {}, std::move(path), standard_deviation};
  }
  /// The numbers keep the values that they had when the fault first struck.
  static LinkFault freeze(std::string path) { return {Kind::Freeze, {}, std::move(path)}; }
  static LinkFault not_a_number(std::string path) {
    return {Kind::NotANumber, {}, std::move(path)};
  }

  /// Any other change, to a copy for each receiver. `change` must not block.
  template <RosMessage T>
  static LinkFault edit(std::function<void(T&)> change) {
    return {.kind = Kind::Edit, .editor = [change = std::move(change)](const AnyMessage& message) {
              T copy = message.copy_as<T>();
              change(copy);
              return AnyMessage(std::move(copy));
            }};
  }

  /// An endpoint that a node or a mock makes is found, and finds the others, only after `span`.
  static LinkFault slow_discovery(Span span) { return {Kind::SlowDiscovery, span}; }

  Kind kind;
  Duration span = {};
  std::string path = {};
  double amount = 0;
  std::function<AnyMessage(const AnyMessage&)> editor = {};
  /// The nodes on either side of a partition. If the second is empty, it is all the others.
  std::pair<std::vector<std::string>, std::vector<std::string>> sides = {};
};

/// "delay by 200 ms", "bias of pose.x by 0.5".
std::string to_text(const LinkFault& fault);

struct LinkOptions {
  std::optional<std::string> ns = {};
  /// Only what this node sends.
  std::optional<std::string> from = {};
  /// Only what is sent to this node.
  std::optional<std::string> to = {};
  /// The window, in steady time from now.
  Span after = Duration{};
  Span lasting = forever;
  /// That it strikes a message, drawn from the seed. All receivers fare alike.
  double chance = 1;
  /// It strikes no more messages than this.
  uint64_t times = UINT64_MAX;
  /// For a service or an action: it strikes responses, and nothing else.
  bool responses = false;
  /// By default the scenario fails if the fault never had anything to strike.
  bool allow_unused = false;
};

}  // namespace rehearse
