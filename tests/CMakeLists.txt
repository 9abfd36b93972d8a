# Tests compile in half the time this way, and their own speed does not matter.
add_compile_options(-O0)

add_library(test_support STATIC support/failing.cpp)
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC rehearse::main rehearse::live cleaner_unit)
target_compile_definitions(test_support
  PRIVATE GOLDEN_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/reports/golden"
  PUBLIC PEER_PROGRAM="$<TARGET_FILE:peer>" SPECIMENS_PROGRAM="$<TARGET_FILE:specimens>"
         REHEARSE_PROGRAM="$<TARGET_FILE:rehearse_cli>")

add_executable(peer programs/peer.cpp)
target_include_directories(peer PRIVATE .)
target_link_libraries(peer PRIVATE cleaner_unit rehearse::supervisor)

add_executable(specimens programs/specimens.cpp)
target_link_libraries(specimens PRIVATE test_support)

# Makes <folder>_test from the sources in a folder.
function(add_test_folder folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  rehearse_add_test(${folder}_test ${sources})
  target_link_libraries(${folder}_test PRIVATE test_support ${ARGN})
  set_target_properties(${folder}_test PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 6)
  add_dependencies(${folder}_test peer specimens rehearse_cli)
endfunction()

include(GoogleTest)

# Runs the targets' scenarios again in the live world, under `prefix`, with further properties.
function(add_live_tests prefix targets)
  foreach(target IN LISTS targets)
    gtest_discover_tests(${target} TEST_PREFIX ${prefix}: DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
      TEST_FILTER "-Sim.*:SimOf*:Program.*" PROPERTIES ENVIRONMENT REHEARSE_WORLD=live ${ARGN})
  endforeach()
endfunction()

include(changed_example.cmake)
include(manual/snippets.cmake)
add_test_folder(usage)
add_test_folder(supervision)
add_test_folder(confinement)
if(REHEARSE_ROS)
  include(with_ros.cmake)
else()
  include(without_ros.cmake)
endif()
