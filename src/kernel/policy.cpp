#include "rehearse/kernel/policy.hpp"

#include "rehearse/kernel/policies/priority.hpp"
#include "rehearse/kernel/policies/random.hpp"

namespace rehearse {

std::unique_ptr<Policy> policy_for(uint64_t seed) {
  if (seed == 0) return nullptr;
  if (seed % 2 == 1) return std::make_unique<RandomPolicy>(seed);
  return std::make_unique<PriorityPolicy>(seed);
}

}  // namespace rehearse
