# Scenarios for Nav2's velocity smoother, as it is installed. They need ROS 2 Humble and that package.

cmake_minimum_required(VERSION 3.22)
project(nav2_smoother LANGUAGES C CXX)

find_package(rehearse REQUIRED)
find_package(bond REQUIRED)
find_package(nav_msgs REQUIRED)

rehearse_add_test(smoother_test smoother_test.cpp)
target_link_libraries(smoother_test PRIVATE ${bond_TARGETS} ${nav_msgs_TARGETS})
