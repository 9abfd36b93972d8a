#include <rehearse/unit/run.hpp>

#include "cleaner.hpp"

int main(int argc, char** argv) { return rehearse::run<cleaner::Cleaner>(argc, argv); }
