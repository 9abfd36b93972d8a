#pragma once

// What `Unit::create_handler` takes and returns.

#include <concepts>
#include <functional>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "rehearse/unit/holder.hpp"
#include "rehearse/unit/synchronizer.hpp"

namespace rehearse {

struct HandlerOptions {
  Sync sync = Sync::all();
  /// How long a run takes in virtual time. The whole unit is busy for that long, its queues fill,
  /// and the outputs appear at the end. In real time a run takes what it takes.
  Span duration = Duration{};
};

namespace detail {

/// It reads the batches of the inputs, and fills those of the outputs.
using HandlerFunction = std::function<void(std::vector<Synchronizer::Batch>&)>;

// Each kind of port turns its batch into a `Value`, which the handler gets as an `Argument`.

template <RosMessage T, bool IsOptional>
struct SingleInput : Port {
  using Argument = std::conditional_t<IsOptional, const T*, const T&>;
  using Value = Argument;

  explicit SingleInput(std::string name, InputOptions given = {})
      : Port{Kind::Input, IsOptional, std::move(name), &type_of<T>(), std::move(given)} {}

  static Value load(const Synchronizer::Batch& batch) {
    if constexpr (IsOptional) {
      return batch.empty() ? nullptr : &batch.front().as<T>();
    } else {
      return batch.front().as<T>();
    }
  }
};

template <RosMessage T, bool IsOptional>
struct ManyInputs : Port {
  using Argument = const std::vector<T>&;
  using Value = std::vector<T>;

  explicit ManyInputs(std::string name, InputOptions given = {})
      : Port{Kind::Accumulated, IsOptional, std::move(name), &type_of<T>(), std::move(given)} {}

  static Value load(const Synchronizer::Batch& batch) {
    Value messages;
    messages.reserve(batch.size());
    for (const AnyMessage& message : batch) messages.push_back(message.as<T>());
    return messages;
  }
};

template <RosMessage T, bool IsOptional>
struct SingleOutput : Port {
  using Argument = std::optional<T>&;
  using Value = std::optional<T>;

  explicit SingleOutput(std::string name, const Qos& qos = {})
      : Port{Kind::Output, IsOptional, std::move(name), &type_of<T>(), {.qos = qos}} {}

  static Value load(const Synchronizer::Batch& /*batch*/) { return std::nullopt; }
};

template <class Value>
void store_output(Value& value, Synchronizer::Batch& batch) {
  if constexpr (requires { value = std::nullopt; }) {
    if (value) batch.emplace_back(std::move(*value));
  }
}

template <class... P, class Function>
HandlerFunction typed_handler(Function function) {
  return [function = std::move(function)](std::vector<Synchronizer::Batch>& batches) mutable {
    [&]<size_t... I>(std::index_sequence<I...> /*ports*/) {
      [[maybe_unused]] std::tuple<typename P::Value...> values{P::load(batches[I])...};
      function(static_cast<typename P::Argument>(std::get<I>(values))...);
      (store_output(std::get<I>(values), batches[I]), ...);
    }(std::index_sequence_for<P...>());
  };
}

}  // namespace detail

/// The handler gets a `const T&`.
template <RosMessage T>
using Input = detail::SingleInput<T, false>;

/// It is never waited for. The handler gets a `const T*`, which may be null.
template <RosMessage T>
using OptionalInput = detail::SingleInput<T, true>;

/// The handler gets every message since its last run, at least one, as a `const std::vector<T>&`.
template <RosMessage T>
using AccumulatedInput = detail::ManyInputs<T, false>;

/// The same, but there may be none.
template <RosMessage T>
using OptionalAccumulatedInput = detail::ManyInputs<T, true>;

/// The handler gets a `std::optional<T>&`. To leave it empty is an error.
template <RosMessage T>
using Output = detail::SingleOutput<T, false>;

template <RosMessage T>
using OptionalOutput = detail::SingleOutput<T, true>;

/// The inputs and the outputs of a handler.
template <std::derived_from<Port>... P>
struct Ports {
  explicit Ports(const P&... ports) : list{static_cast<const Port&>(ports)...} {}

  std::vector<Port> list;
};

class HandlerCore;

/// A handle, as those of handles.hpp are.
class Handler {
 public:
  Handler() = default;
  explicit Handler(Lease<HandlerCore> lease) : lease_(std::move(lease)) {}

  [[nodiscard]] uint64_t runs() const;

  /// How many messages have been lost to a queue or a buffer, replaced, or passed over in matching.
  [[nodiscard]] uint64_t dropped() const;
  /// The same for one input. Throws UsageError if it has no such input.
  [[nodiscard]] uint64_t dropped(std::string_view topic) const;

  void close() const;

 private:
  Lease<HandlerCore> lease_;
};

}  // namespace rehearse
