#pragma once

#include <functional>
#include <optional>
#include <string>

#include "rehearse/bus/bus.hpp"
#include "rehearse/sim/internal/number_edit.hpp"

namespace rehearse {

/// The way of one message, request or response to one receiver.
struct Link {
  const Endpoint& from;
  const Endpoint& to;
  EventKind kind;
  /// Which of the publisher's or the client's it is.
  uint64_t sequence;
};

/// What becomes of it.
struct Passage {
  AnyMessage message;
  bool may_swap = true;
  bool is_lost = false;
  /// It waits for a partition to heal.
  bool is_cut = false;
  size_t copies = 1;
  Duration delay = {};
  std::optional<Duration> swap_within = {};
};

/// One link fault of a run: where and when it strikes, and what it does. Names are full ones.
class Injection {
 public:
  /// `pattern` is a shell's. Throws UsageError for an invalid fault or option.
  Injection(Bus& bus, std::string pattern, LinkFault fault, LinkOptions options, uint64_t seed);
  Injection(const Injection&) = delete;
  Injection& operator=(const Injection&) = delete;

  /// Does nothing once it has ended.
  void begin();
  void end();

  void apply(const Link& link, Passage& passage);
  /// Whether it is meant for that link, at any time.
  [[nodiscard]] bool applies_to(const Link& link) const;
  [[nodiscard]] bool is_active() const { return stage_ == Stage::Active; }

  // These are for a partition, and are false for any other fault.

  /// Whether it now stands between the two.
  [[nodiscard]] bool separates(const Endpoint& first, const Endpoint& second) const;
  /// Since when it has, if it does. Asking says that a liveliness lease depends on it.
  std::optional<Duration> separates_since(const Endpoint& first, const Endpoint& second);
  /// Whether it keeps them out of one another's graphs: their participants' leases have ended, or
  /// one of them was made during it.
  bool hides(const Endpoint& first, const Endpoint& second);
  /// From now on it hides all of one side from the other.
  void end_participant_leases() { has_ended_leases_ = true; }
  [[nodiscard]] bool has_ended_leases() const { return has_ended_leases_; }
  /// The sides have found one another again. Returns a test of what it hid until now.
  std::function<bool(const Endpoint&, const Endpoint&)> reveal();

  /// For how long it hides a new endpoint.
  Duration hide(const Endpoint& endpoint);

  /// Whether its pattern matches a name, or the action that it is a part of.
  [[nodiscard]] bool covers(const std::string& name) const;
  [[nodiscard]] const LinkFault& fault() const { return fault_; }
  [[nodiscard]] const LinkOptions& options() const { return options_; }
  /// Whether anything has come by that it could have struck.
  [[nodiscard]] bool was_used() const { return was_used_; }
  /// How many messages or endpoints it has struck.
  [[nodiscard]] uint64_t strikes() const { return strikes_; }

 private:
  enum class Stage : uint8_t { Pending, Active, Over };

  [[nodiscard]] bool are_on_opposite_sides(const Endpoint& first, const Endpoint& second) const;
  [[nodiscard]] bool are_unknown_across(const Endpoint& first, const Endpoint& second) const;
  /// Returns false if there was nothing for it to do.
  bool strike(const Link& link, Passage& passage, Dice& dice);
  void log(const std::string& name, const char* change, const std::string& from = "",
           const std::string& to = "");

  Bus& bus_;
  std::string pattern_;
  LinkFault fault_;
  LinkOptions options_;
  uint64_t seed_;
  NumberEdit edit_;
  Stage stage_ = Stage::Pending;
  Duration began_at_{};
  /// The id of the first endpoint that was made after it began.
  size_t first_new_endpoint_ = 0;
  bool has_ended_leases_ = false;
  /// Set from a partition's beginning until `reveal`, which may come some time after its end.
  bool is_hiding_ = false;
  bool was_used_ = false;
  uint64_t strikes_ = 0;
  /// The last message struck, which counts once for all of its receivers.
  std::optional<uint64_t> last_struck_;
};

}  // namespace rehearse
