#pragma once

namespace rehearse {

/// Whether the caller is running inside `dlopen`, as a library's initializers do. The loader then
/// holds a lock that the scheduler cannot see, so no other thread may be given a turn.
bool is_inside_loader();

}  // namespace rehearse
