# A robot's bag as a regression test: for a unit, and where there is ROS 2 for an rclcpp node.

cmake_minimum_required(VERSION 3.22)
project(brake LANGUAGES C CXX)

find_package(rehearse REQUIRED)

rehearse_add_test(brake_test brake_test.cpp)
target_compile_definitions(brake_test PRIVATE BAGS="${CMAKE_CURRENT_SOURCE_DIR}/bags")

add_executable(make_drive make_drive.cpp)
target_link_libraries(make_drive PRIVATE rehearse::bag)
