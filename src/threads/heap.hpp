#pragma once

namespace rehearse::threads {

/// From now on `new`, on captured threads, takes small objects from a heap at a fixed address.
/// rclcpp orders and hashes callbacks by address, so with malloc's addresses their order would
/// depend on address randomization and on what the process did before the scenario.
///
/// It does nothing under a sanitizer, from which it would hide mistakes.
void use_fixed_heap();

}  // namespace rehearse::threads
