#pragma once

#include <array>
#include <map>
#include <optional>

#include "rehearse/live/dds/internal/participant.hpp"
#include "rehearse/live/dds/internal/wire.hpp"

namespace eprosima::fastrtps::rtps {
class StatefulWriter;
}  // namespace eprosima::fastrtps::rtps

namespace rehearse::dds {

/// Tells when another participant has learned of our endpoints.
///
/// A writer's match proves only that we know the reader. If the reader does not know us yet, it
/// drops what we send, and a best-effort or Cyclone reader never asks for it again. But endpoints
/// are announced over a reliable channel, so the peer's acknowledgement there is the missing proof.
class Handshake {
 public:
  explicit Handshake(Participant& participant);

  /// Whether `peer` has acknowledged every endpoint that we have announced.
  [[nodiscard]] bool is_complete(const rtps::GuidPrefix_t& peer);

  /// Every peer must acknowledge one more.
  void start_again() { marked_.clear(); }

 private:
  [[nodiscard]] bool has_acknowledged(const rtps::GuidPrefix_t& peer) const;
  [[nodiscard]] uint64_t count_announcements() const;

  Participant& participant_;
  /// A reader that is made only to have one more announcement to acknowledge.
  std::optional<Reader> marker_;
  uint64_t markers_announced_ = 0;
  /// How many other announcements each peer had acknowledged when it was last sent a marker.
  std::map<rtps::GuidPrefix_t, uint64_t> marked_;
  std::array<rtps::StatefulWriter*, 2> announcers_;
};

}  // namespace rehearse::dds
