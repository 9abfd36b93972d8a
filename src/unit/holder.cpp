#include "rehearse/unit/holder.hpp"

#include <algorithm>
#include <utility>

namespace rehearse {

void Holder::clear() {
  while (!entries_.empty()) close(entries_.back().resource.get());
}

void Holder::close(const Resource* resource) {
  const auto found =
      std::ranges::find_if(entries_.rbegin(), entries_.rend(),
                           [&](const Entry& entry) { return entry.resource.get() == resource; });
  if (found == entries_.rend()) return;
  // Its destructor may come back here, so it goes only after the list is whole again.
  std::unique_ptr<Resource> closed = std::move(found->resource);
  entries_.erase(std::next(found).base());
  scheduler_.retire(std::move(closed), lane_);
}

}  // namespace rehearse
