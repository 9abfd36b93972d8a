# Builds examples/brake with one line changed, and requires its scenarios to say what that did.

set(example "${PROJECT_SOURCE_DIR}/examples/brake")
set(changed "${CMAKE_CURRENT_BINARY_DIR}/changed_brake")
foreach(name brake.hpp brake_node.hpp brake_test.cpp limit.hpp)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${example}/${name}")
  file(READ "${example}/${name}" source)
  string(REPLACE "margin = 0.5;" "margin = 0.4;" source "${source}")
  file(CONFIGURE OUTPUT "${changed}/${name}" CONTENT "${source}" @ONLY)
endforeach()
add_executable(changed_brake_test "${changed}/brake_test.cpp")
target_link_libraries(changed_brake_test PRIVATE rehearse::main)
target_compile_definitions(changed_brake_test PRIVATE BAGS="${example}/bags")

set(suites Brake)
if(REHEARSE_ROS)
  list(APPEND suites BrakeNode)
endif()
foreach(suite IN LISTS suites)
  add_test(NAME Changed${suite}.FailsWithADiff COMMAND changed_brake_test --gtest_filter=${suite}.*)
  set_tests_properties(Changed${suite}.FailsWithADiff PROPERTIES ENVIRONMENT REHEARSE_UPDATE=0
    PASS_REGULAR_EXPRESSION
    "\"/cmd_vel\" at 6.730 s, message 68: field \"twist.linear.x\" differs.*0.987[0-9]* +1\n.*1 FAILED TEST")
endforeach()
