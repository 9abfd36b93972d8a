#include "seeds.hpp"

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  rehearse::fuzz::write_seeds(argv[1]);
}
