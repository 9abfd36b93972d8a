#pragma once

// What is written after a node's options, and what its function or constructor gets for each.
// Anything else is copied afresh for each life.

#include <functional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "rehearse/supervisor/belongings.hpp"
#include "rehearse/supervisor/worker.hpp"

namespace rehearse {

/// Fills a slot for as long as its node lives. Safe from any thread.
template <class T>
class Provider {
 public:
  Provider(Slot<T>& slot, detail::Belongings::Licence licence)
      : slot_(&slot), licence_(std::move(licence)) {}

  void provide(T value) const {
    detail::Belongings::provide(*slot_, std::make_shared<T>(std::move(value)), licence_);
  }

 private:
  Slot<T>* slot_;
  detail::Belongings::Licence licence_;
};

namespace detail {

template <class T, Claim::Use Use>
struct SlotArgument {
  Slot<T>* slot;
};

struct DeclaredPort {
  Role role;
  std::string topic;
  const MessageType* type;
  Qos qos;
};

template <class T, Role>
struct PortArgument : DeclaredPort {};

/// What a node's arguments say of it.
struct Needs {
  template <class T, Claim::Use Use>
  void add(const SlotArgument<T, Use>& argument) {
    claims.push_back({argument.slot, Use});
  }
  template <class T>
  void add(const T& argument) {
    if constexpr (std::is_base_of_v<DeclaredPort, T>) ports.push_back(argument);
  }

  std::vector<Claim> claims;
  std::vector<DeclaredPort> ports;
};

template <class T>
struct Consumed {
  T* value;
};

// `materialize` makes what a life keeps for an argument, and `pass` what is passed for that.

template <class T, class Self>
auto materialize(const T& argument, Belongings& /*belongings*/, Self /*self*/) {
  static_assert(
      std::is_copy_constructible_v<T>,
      "Each life gets a copy of an argument. Pass this one with std::ref, or as a resource");
  return argument;
}

template <class T, Claim::Use Use, class Self>
auto materialize(const SlotArgument<T, Use>& argument, Belongings& belongings, Self /*self*/) {
  if constexpr (Use == Claim::Use::Provide) {
    return Provider<T>(*argument.slot, belongings.licence());
  } else if constexpr (Use == Claim::Use::Borrow) {
    return std::ref(*static_cast<T*>(belongings.held(*argument.slot)));
  } else {
    return Consumed<T>{static_cast<T*>(belongings.held(*argument.slot))};
  }
}

template <class T, Role Side, class Self>
auto materialize(const PortArgument<T, Side>& port, Belongings& /*belongings*/, Self self) {
  static_assert(!std::is_null_pointer_v<Self>,
                "reads and writes are for workers. A unit or an rclcpp node opens its own topics");
  if constexpr (Side == Role::Publisher) {
    return self->template create_publisher<T>(port.topic, port.qos);
  } else {
    return self->template receive<T>(port.topic, port.qos);
  }
}

template <class T>
T& pass(T& kept) {
  return kept;
}
template <class T>
T& pass(std::reference_wrapper<T>& kept) {
  return kept;
}
template <class T>
T&& pass(Consumed<T>& kept) {
  return std::move(*kept.value);
}

template <class Argument, class Self>
using Kept = decltype(materialize(std::declval<const Argument&>(), std::declval<Belongings&>(),
                                  std::declval<Self>()));

template <class Argument, class Self = std::nullptr_t>
using Passed = decltype(pass(std::declval<Kept<Argument, Self>&>()));

/// Calls `function` with what one life gets for each argument. They last as long as the life.
template <class Self, class Function, class... Arguments>
decltype(auto) call_with([[maybe_unused]] Belongings& belongings, [[maybe_unused]] Self self,
                         const Function& function, const Arguments&... arguments) {
  return std::apply([&](auto&... kept) -> decltype(auto) { return function(pass(kept)...); },
                    belongings.keep(std::tuple<Kept<Arguments, Self>...>{
                        materialize(arguments, belongings, self)...}));
}

}  // namespace detail

/// It gets a `T&`. The value goes back into the slot when the node exits or crashes.
template <class T>
detail::SlotArgument<T, detail::Claim::Use::Borrow> lend(Slot<T>& slot) {
  return {&slot};
}

/// It gets a `T`, and the slot stays empty.
template <class T>
detail::SlotArgument<T, detail::Claim::Use::Consume> consume(Slot<T>& slot) {
  return {&slot};
}

/// It gets a `Provider<T>`. The nodes that use the slot depend on it, and its exit empties the
/// slot.
template <class T>
detail::SlotArgument<T, detail::Claim::Use::Provide> provides(Slot<T>& slot) {
  return {&slot};
}

/// It gets a `Receiver<T>`.
template <RosMessage T>
detail::PortArgument<T, Role::Subscription> reads(std::string topic, const Qos& qos = {}) {
  return {{Role::Subscription, std::move(topic), &type_of<T>(), qos}};
}

/// It gets a `Publisher<T>`.
template <RosMessage T>
detail::PortArgument<T, Role::Publisher> writes(std::string topic, const Qos& qos = {}) {
  return {{Role::Publisher, std::move(topic), &type_of<T>(), qos}};
}

}  // namespace rehearse
