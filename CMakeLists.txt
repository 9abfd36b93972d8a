cmake_minimum_required(VERSION 3.22)
project(rehearse VERSION 0.1.0 LANGUAGES C CXX)

option(REHEARSE_EXAMPLES "Build Rehearse's examples" OFF)
option(REHEARSE_DEVELOP "Build Rehearse's examples, tests and benchmarks, with warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
if(REHEARSE_DEVELOP)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  set(CMAKE_CXX_EXTENSIONS OFF)
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic;-Werror>")
  # GCC 12 reports overlapping copies inside std::string that cannot happen (GCC bug 105329).
  add_compile_options("$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-restrict>")
  # From version 13 on, GCC warns of any returned reference if an argument was a temporary.
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
    add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wno-dangling-reference>")
  endif()
  # Clang 19 reports a deprecated call inside the std::stable_sort of libstdc++ 12. GCC still reports ours.
  add_compile_options("$<$<COMPILE_LANG_AND_ID:CXX,Clang>:-Wno-deprecated-declarations>")
endif()

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

# ROS 2 is used if it has been sourced. -DCMAKE_DISABLE_FIND_PACKAGE_rclcpp=ON builds without.
set(REHEARSE_ROS OFF)
set(REHEARSE_ROS_YEAR 0)
set(REHEARSE_TF2 OFF)
find_package(rclcpp QUIET)
if(rclcpp_FOUND)
  set(REHEARSE_ROS ON)
  include(cmake/distributions.cmake)
  find_package(tf2 QUIET CONFIG PATHS "${rclcpp_DIR}/../../.." NO_CMAKE_SYSTEM_PATH NO_SYSTEM_ENVIRONMENT_PATH)
  if(tf2_FOUND)
    set(REHEARSE_TF2 ON)
  endif()
endif()
message(STATUS "Rehearse: ROS 2 ${REHEARSE_ROS}, tf2 ${REHEARSE_TF2}")

include(cmake/dependencies.cmake)
include(cmake/functions.cmake)
include(cmake/layers.cmake)

add_subdirectory(interfaces)
add_subdirectory(src)

if(REHEARSE_EXAMPLES OR REHEARSE_DEVELOP)
  # The examples call find_package, as users' projects do. Here all that it would define exists.
  set(rehearse_DIR "${PROJECT_BINARY_DIR}/in-tree")
  file(CONFIGURE OUTPUT "${rehearse_DIR}/rehearseConfig.cmake" CONTENT "")
  add_subdirectory(examples/brake)
  add_subdirectory(examples/cleaner)
  add_subdirectory(examples/courier)
  add_subdirectory(examples/drone)
  find_file(REHEARSE_NAV2_SMOOTHER share/nav2_velocity_smoother/package.xml PATHS ENV AMENT_PREFIX_PATH
            NO_DEFAULT_PATH NO_CACHE)
  if(REHEARSE_NAV2_SMOOTHER AND REHEARSE_ROS_YEAR EQUAL 2022)
    add_subdirectory(examples/nav2_smoother)
  else()
    add_test(NAME Smoother.NeedsNav2OnHumble COMMAND false)
    set_tests_properties(Smoother.NeedsNav2OnHumble PROPERTIES SKIP_RETURN_CODE 1)
  endif()
endif()
if(REHEARSE_DEVELOP)
  # Where `./dev` puts the other implementations that tests and benchmarks compare with.
  set(INTEROP_DEFINITIONS INTEROP_SCRIPTS="${PROJECT_SOURCE_DIR}/tests/interop"
                          INTEROP_TOOLS="${PROJECT_SOURCE_DIR}/build/tools")
  if(REHEARSE_ROS)
    find_package(example_interfaces QUIET)
    find_package(action_tutorials_interfaces QUIET)
    if(example_interfaces_FOUND AND (action_tutorials_interfaces_FOUND OR REHEARSE_ROS_YEAR GREATER 2024))
      set(DEMO_INTERFACES ${example_interfaces_TARGETS} ${action_tutorials_interfaces_TARGETS})
    endif()
  endif()
  add_subdirectory(tests)
  if(CMAKE_BUILD_TYPE STREQUAL Release)
    add_subdirectory(bench)
  else()
    add_subdirectory(bench EXCLUDE_FROM_ALL)
  endif()
endif()

set(package_dir "${CMAKE_INSTALL_LIBDIR}/cmake/rehearse")
write_basic_package_version_file(rehearseConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT rehearseTargets NAMESPACE rehearse:: DESTINATION "${package_dir}")
configure_file(cmake/rehearseConfig.cmake.in package/rehearseConfig.cmake @ONLY)
install(FILES cmake/dependencies.cmake cmake/functions.cmake cmake/ros.cmake cmake/rosidl.cmake
              "${PROJECT_BINARY_DIR}/package/rehearseConfig.cmake"
              "${PROJECT_BINARY_DIR}/rehearseConfigVersion.cmake"
        DESTINATION "${package_dir}")
install(DIRECTORY cmake/interface_package DESTINATION "${package_dir}")
install(FILES package.xml DESTINATION "${CMAKE_INSTALL_DATADIR}/rehearse")

if(PROJECT_IS_TOP_LEVEL AND NOT REHEARSE_ROS)
  include(cmake/debian_package.cmake)
endif()
