# The CMake functions that users call.

# rehearse_add_interfaces(<package> <file>...)
#
# Builds .msg, .srv and .action files into a library target named <package>. They may use the
# standard interfaces. Without ROS 2 they may use another package's too, once that is linked:
#   target_link_libraries(<package> PUBLIC <other>)
function(rehearse_add_interfaces package)
  if(NOT package MATCHES "^[a-z][a-z0-9]*(_[a-z0-9]+)*$")
    message(FATAL_ERROR "rehearse_add_interfaces: \"${package}\" is not a valid package name. "
                        "Use lower-case letters, digits and single underscores.")
  elseif(ARGC EQUAL 1)
    message(FATAL_ERROR "rehearse_add_interfaces(${package}): no interface files were given")
  endif()
  _rehearse_generate_interfaces(${package} ${package} ${ARGN})
  set_property(TARGET ${package} APPEND PROPERTY LINK_LIBRARIES rehearse::interfaces)
  set_property(TARGET ${package} APPEND PROPERTY INTERFACE_LINK_LIBRARIES rehearse::interfaces)
endfunction()

# rehearse_add_test(<name> <source>...)
#
# Builds an executable of scenarios, with main(), and registers each scenario with CTest.
function(rehearse_add_test name)
  add_executable(${name} ${ARGN})
  # The property leaves both signatures of target_link_libraries open to the caller.
  set_property(TARGET ${name} APPEND PROPERTY LINK_LIBRARIES rehearse::main)
  # Here, since under FetchContent the caller does not see what this file's folder has included.
  include(GoogleTest)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
endfunction()

# enable_testing() has no effect inside a function.
enable_testing()
