# Tests compile in half the time this way, and their own speed does not matter.
add_compile_options(-O0)

add_library(test_support STATIC support/failing.cpp)
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC rehearse::main rehearse::live cleaner_unit)
target_compile_definitions(test_support
  PRIVATE GOLDEN_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/reports/golden"
  PUBLIC PEER_PROGRAM="$<TARGET_FILE:peer>" SPECIMENS_PROGRAM="$<TARGET_FILE:specimens>"
         CYCLONE_PROGRAM="$<TARGET_FILE:cyclone_peer>")

add_executable(peer programs/peer.cpp)
target_include_directories(peer PRIVATE .)
target_link_libraries(peer PRIVATE cleaner_unit)

add_executable(specimens programs/specimens.cpp)
target_link_libraries(specimens PRIVATE test_support)

find_package(CycloneDDS REQUIRED)
idlc_generate(TARGET cyclone_types FILES programs/cyclone/peer.idl WARNINGS no-implicit-extensibility)
add_executable(cyclone_peer programs/cyclone/peer.cpp)
target_link_libraries(cyclone_peer PRIVATE cyclone_types CycloneDDS::ddsc)
target_include_directories(cyclone_peer SYSTEM PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")

find_package(rapidcheck REQUIRED)
include(test_msgs.cmake)
rehearse_add_interfaces(example_interfaces ros_demos/interfaces/AddTwoInts.srv)
rehearse_add_interfaces(action_tutorials_interfaces ros_demos/interfaces/Fibonacci.action)

# Makes <folder>_test from the sources in a folder.
function(add_test_folder folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  rehearse_add_test(${folder}_test ${sources})
  target_link_libraries(${folder}_test PRIVATE test_support ${ARGN})
  add_dependencies(${folder}_test peer specimens cyclone_peer)
endfunction()

add_test_folder(internals test_msgs rapidcheck)
add_test_folder(isolation)
add_test_folder(live)
add_test_folder(reports)
add_test_folder(ros_demos example_interfaces action_tutorials_interfaces)
add_test_folder(usage)

# One suite runs in both worlds.
foreach(target usage_test cleaner_test)
  gtest_discover_tests(${target} TEST_PREFIX live: DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                       PROPERTIES ENVIRONMENT REHEARSE_WORLD=live)
endforeach()

add_test(NAME Package.BuildsTheExampleAsAnOutsideProject
  COMMAND "${CMAKE_COMMAND}" "-DBUILD=${PROJECT_BINARY_DIR}" "-DFLAGS=${CMAKE_CXX_FLAGS}"
          "-DEXAMPLE=${PROJECT_SOURCE_DIR}/examples/cleaner"
          -P "${CMAKE_CURRENT_SOURCE_DIR}/package_test.cmake")
