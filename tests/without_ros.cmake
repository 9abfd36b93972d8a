# The tests of a build without ROS 2.

find_package(CycloneDDS REQUIRED)
idlc_generate(TARGET cyclone_types FILES programs/cyclone/peer.idl WARNINGS no-implicit-extensibility)
add_executable(cyclone_peer programs/cyclone/peer.cpp)
target_link_libraries(cyclone_peer PRIVATE cyclone_types CycloneDDS::ddsc)
target_include_directories(cyclone_peer SYSTEM PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")

add_library(slow_plugin MODULE programs/slow_plugin.cpp)
add_library(erratic_plugin MODULE programs/erratic_plugin.cpp)
find_package(OpenMP COMPONENTS CXX QUIET)
add_library(openmp_plugin MODULE programs/openmp_plugin.cpp)
target_link_libraries(openmp_plugin PRIVATE $<TARGET_NAME_IF_EXISTS:OpenMP::OpenMP_CXX>)

find_package(rapidcheck REQUIRED)
include(test_msgs.cmake)
foreach(package example_interfaces action_tutorials_interfaces)
  file(GLOB files CONFIGURE_DEPENDS ros_demos/interfaces/${package}/*)
  rehearse_add_interfaces(${package} ${files})
endforeach()

set(REHEARSE_PUBLIC_DATA "${PROJECT_SOURCE_DIR}/../shared/data" CACHE PATH
    "Holds mcap-conformance/ and bags/. The tests that need them are skipped without")
find_package(nlohmann_json REQUIRED)
add_test_folder(bags test_msgs rehearse::schema nlohmann_json::nlohmann_json SQLite::SQLite3 PkgConfig::REHEARSE_BAG)
target_compile_definitions(bags_test PRIVATE PUBLIC_DATA="${REHEARSE_PUBLIC_DATA}"
  TEST_INTERFACE_FILES="${TEST_INTERFACE_FILES}" TEST_MSGS_BUILD="${CMAKE_CURRENT_BINARY_DIR}/test_msgs"
  ${INTEROP_DEFINITIONS})
add_subdirectory(fuzz)
foreach(program planted searched)
  add_executable(${program} programs/${program}.cpp)
  target_link_libraries(${program} PRIVATE test_support)
endforeach()
add_test_folder(exploring nlohmann_json::nlohmann_json)
target_compile_definitions(exploring_test PRIVATE PLANTED_PROGRAM="$<TARGET_FILE:planted>"
  SEARCHED_PROGRAM="$<TARGET_FILE:searched>" ${INTEROP_DEFINITIONS})
add_dependencies(exploring_test planted searched)
add_test_folder(units)
add_test_folder(internals test_msgs rapidcheck)
add_test_folder(isolation)
add_test_folder(live)
target_compile_definitions(live_test PRIVATE CYCLONE_PROGRAM="$<TARGET_FILE:cyclone_peer>"
  DRONE_PROGRAM="$<TARGET_FILE:drone>")
add_dependencies(live_test cyclone_peer drone)
target_compile_definitions(confinement_test PRIVATE COMMAND_SPECIMENS=SPECIMENS_PROGRAM)
add_test_folder(reports)
add_test_folder(ros_demos example_interfaces action_tutorials_interfaces)
add_test_folder(threads ${CMAKE_DL_LIBS})
target_compile_definitions(threads_test PRIVATE SLOW_PLUGIN="$<TARGET_FILE:slow_plugin>"
  ERRATIC_PLUGIN="$<TARGET_FILE:erratic_plugin>" OPENMP_PLUGIN="$<TARGET_FILE:openmp_plugin>")
add_dependencies(threads_test slow_plugin erratic_plugin openmp_plugin)

add_live_tests(live "usage_test;supervision_test;cleaner_test;drone_test")

add_test(NAME Seeds.SupervisionHoldsUnderOtherSchedules COMMAND supervision_test --gtest_filter=Sim.Random*)
set_tests_properties(Seeds.SupervisionHoldsUnderOtherSchedules PROPERTIES ENVIRONMENT REHEARSE_SEEDS=4)

add_test(NAME Package.BuildsTheExampleAsAnOutsideProject
  COMMAND "${CMAKE_COMMAND}" "-DBUILD=${PROJECT_BINARY_DIR}" "-DFLAGS=${CMAKE_CXX_FLAGS}"
          "-DEXAMPLE=${PROJECT_SOURCE_DIR}/examples/cleaner"
          -P "${CMAKE_CURRENT_SOURCE_DIR}/package_test.cmake")

set(misuses "${CMAKE_CURRENT_SOURCE_DIR}/misuse/misuses.cpp.in")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${misuses}")
file(STRINGS "${misuses}" cases REGEX "^#.* // says ")
foreach(case IN LISTS cases)
  string(REGEX MATCH "defined\\((.*)\\)  // says (.*)" case "${case}")
  add_test(NAME Misuse.${CMAKE_MATCH_1}
    COMMAND "${CMAKE_COMMAND}" "-DCOMPILER=${CMAKE_CXX_COMPILER}" "-DSOURCE=${misuses}"
            "-DINCLUDES=$<TARGET_PROPERTY:specimens,INCLUDE_DIRECTORIES>" -DMISUSE=${CMAKE_MATCH_1}
            "-DSAYS=${CMAKE_MATCH_2}" -P "${CMAKE_CURRENT_SOURCE_DIR}/misuse/check.cmake")
endforeach()

# What `./dev races` builds.
add_custom_target(real_time_graphs DEPENDS supervision_test drone_test)

set(distributions -P "${PROJECT_SOURCE_DIR}/cmake/distributions.cmake")
add_test(NAME Distributions.AnUnknownOneIsRefused COMMAND "${CMAKE_COMMAND}" -Drclcpp_VERSION=29.5.0 ${distributions})
set_tests_properties(Distributions.AnUnknownOneIsRefused PROPERTIES
  PASS_REGULAR_EXPRESSION "CMake Error.*29.5.0.*REHEARSE_TREAT_ROS_AS")
add_test(NAME Distributions.AnUnknownOneCanBeTried
  COMMAND "${CMAKE_COMMAND}" -Drclcpp_VERSION=29.5.0 -DREHEARSE_TREAT_ROS_AS=jazzy ${distributions})
