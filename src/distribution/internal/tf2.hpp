#pragma once

// Patch releases of Humble and Jazzy renamed this header, and Lyrical has only the new name.
#if __has_include(<tf2/buffer_core.hpp>)
#include <tf2/buffer_core.hpp>
#else
#include <tf2/buffer_core.h>
#endif
