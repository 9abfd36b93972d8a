# A cleaning robot and its scenarios. Copy this folder to start a project of your own.

cmake_minimum_required(VERSION 3.22)
project(cleaner LANGUAGES C CXX)

find_package(rehearse REQUIRED)

rehearse_add_interfaces(cleaner_msgs
  msg/Alarm.msg msg/BatteryState.msg msg/MissionStart.msg msg/RobotState.msg
  srv/SafetyCheck.srv action/Navigate.action)

add_library(cleaner_unit cleaner.cpp)
target_include_directories(cleaner_unit PUBLIC .)
target_link_libraries(cleaner_unit PUBLIC cleaner_msgs rehearse::unit)

add_executable(cleaner main.cpp)
target_link_libraries(cleaner PRIVATE cleaner_unit)

rehearse_add_test(cleaner_test cleaner_test.cpp)
target_link_libraries(cleaner_test cleaner_unit)
target_compile_definitions(cleaner_test PRIVATE CLEANER_PROGRAM="$<TARGET_FILE:cleaner>")
add_dependencies(cleaner_test cleaner)
