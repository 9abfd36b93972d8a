# libFuzzer harnesses, which `./dev fuzz` builds with Clang and runs. Any other build only compiles
# them.

option(REHEARSE_FUZZ "Link the harnesses with libFuzzer" OFF)

add_executable(write_seeds write_seeds.cpp)
target_link_libraries(write_seeds PRIVATE rehearse::bag rehearse::schema test_msgs)

foreach(target cdr mcap schema)
  if(REHEARSE_FUZZ)
    add_executable(fuzz_${target} entry.cpp)
    target_link_options(fuzz_${target} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(fuzz_${target} OBJECT entry.cpp)
  endif()
  target_compile_definitions(fuzz_${target} PRIVATE FUZZ_TARGET=${target})
  target_link_libraries(fuzz_${target} PRIVATE rehearse::bag rehearse::schema test_msgs)
endforeach()
