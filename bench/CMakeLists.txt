# Benchmarks print ratios and assert nothing about time, so CTest does not run them.

add_executable(bench measure.cpp)
target_link_libraries(bench PRIVATE rehearse::main rehearse::live fmt::fmt)
set_target_properties(bench PROPERTIES UNITY_BUILD ON)

if(NOT REHEARSE_ROS)
  add_executable(stamper stamper.cpp)
  target_link_libraries(stamper PRIVATE rehearse::unit)
  target_sources(bench PRIVATE bags.cpp compile_time.cpp expect_cost.cpp exploring.cpp round_trip.cpp
                               supervision.cpp wake_up.cpp)
  target_link_libraries(bench PRIVATE drone_software fastrtps)
  target_compile_definitions(bench PRIVATE STAMPER_PROGRAM="$<TARGET_FILE:stamper>" ${INTEROP_DEFINITIONS})
  add_dependencies(bench stamper)

  # Only the benchmark compiles these. The target gives them include folders, and shows them to the linter.
  add_library(compile_samples OBJECT EXCLUDE_FROM_ALL compile/plain.cpp compile/scenarios.cpp)
  target_link_libraries(compile_samples PRIVATE rehearse::rehearse)
  file(GENERATE OUTPUT compile_flags.rsp
       CONTENT "'-I$<JOIN:$<TARGET_PROPERTY:compile_samples,INCLUDE_DIRECTORIES>,' '-I>'")
  target_compile_definitions(bench PRIVATE COMPILER="${CMAKE_CXX_COMPILER}"
    COMPILE_FLAGS="${CMAKE_CURRENT_BINARY_DIR}/compile_flags.rsp" COMPILE_SOURCES="${CMAKE_CURRENT_SOURCE_DIR}/compile")
  return()
endif()

find_package(rclcpp_action QUIET REQUIRED)
if(NOT DEMO_INTERFACES)
  message(STATUS "The benchmarks with rclcpp need the interfaces of ros2/demos")
  return()
endif()
add_executable(plain_rclcpp plain_rclcpp.cpp)
target_link_libraries(plain_rclcpp PRIVATE rclcpp::rclcpp rclcpp_action::rclcpp_action
  std_msgs::std_msgs__rosidl_typesupport_cpp ${DEMO_INTERFACES})
target_sources(bench PRIVATE hosting.cpp)
target_link_libraries(bench PRIVATE ${DEMO_INTERFACES})
target_compile_definitions(bench PRIVATE PLAIN_PROGRAM="$<TARGET_FILE:plain_rclcpp>"
  ROS_LIBRARIES="${rclcpp_DIR}/../../../lib")
foreach(target bench plain_rclcpp)
  target_include_directories(${target} PRIVATE ../tests)
endforeach()
add_dependencies(bench plain_rclcpp)
