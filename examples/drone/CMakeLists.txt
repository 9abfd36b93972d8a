# A supervised graph that flies a mission: on its hardware, and in scenarios on simulated hardware.

cmake_minimum_required(VERSION 3.22)
project(drone LANGUAGES C CXX)

find_package(rehearse REQUIRED)

add_library(drone_software STATIC flight.cpp simulation.cpp)
target_include_directories(drone_software PUBLIC .)
target_link_libraries(drone_software PUBLIC rehearse::supervisor)

add_executable(drone main.cpp)
target_link_libraries(drone PRIVATE drone_software)

rehearse_add_test(drone_test drone_test.cpp)
target_link_libraries(drone_test PRIVATE drone_software)

add_test(NAME Drone.HasNoLooseEnds COMMAND drone --lint --allow unread:/waypoint)
