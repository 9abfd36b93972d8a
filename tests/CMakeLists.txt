add_library(test_support STATIC support/failing.cpp)
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC rehearse::main rehearse::live cleaner_unit)
target_compile_definitions(test_support
  PRIVATE GOLDEN_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/reports/golden"
  PUBLIC PEER_PROGRAM="$<TARGET_FILE:peer>")

add_executable(peer programs/peer.cpp)
target_include_directories(peer PRIVATE .)
target_link_libraries(peer PRIVATE cleaner_unit)

# Makes <folder>_test from the sources in a folder.
function(add_test_folder folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  rehearse_add_test(${folder}_test ${sources})
  target_link_libraries(${folder}_test PRIVATE test_support ${ARGN})
  # Tests compile in half the time this way, and their own speed does not matter.
  target_compile_options(${folder}_test PRIVATE -O0)
  add_dependencies(${folder}_test peer)
endfunction()

add_test_folder(usage)

# One suite runs in both worlds.
foreach(target usage_test cleaner_test)
  gtest_discover_tests(${target} TEST_PREFIX live: DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                       PROPERTIES ENVIRONMENT REHEARSE_WORLD=live)
endforeach()
