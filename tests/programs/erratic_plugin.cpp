// A plugin whose initializer allocates differently in each process.

#include <unistd.h>

#include <vector>

namespace {

const std::vector<std::vector<char>> blocks(1 + (getpid() % 100), std::vector<char>(100));

}  // namespace
