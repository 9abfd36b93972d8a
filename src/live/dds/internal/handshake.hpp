#pragma once

#include <array>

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
  explicit Handshake(const rtps::GuidPrefix_t& self);

  /// Whether `peer` has acknowledged every endpoint that we have announced.
  [[nodiscard]] bool is_complete(const rtps::GuidPrefix_t& peer) const;

 private:
  std::array<rtps::StatefulWriter*, 2> announcers_;
};

}  // namespace rehearse::dds
