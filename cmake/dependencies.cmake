# Finds what Rehearse links against. Both its own build and its installed package include this, with
# REHEARSE_ROS and REHEARSE_TF2 set.

# Each may use those before it.
set(REHEARSE_STANDARD_INTERFACES builtin_interfaces unique_identifier_msgs action_msgs rosgraph_msgs
    rcl_interfaces lifecycle_msgs std_msgs std_srvs geometry_msgs sensor_msgs CACHE INTERNAL "")

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(GTest REQUIRED CONFIG)
find_package(fastcdr REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(REHEARSE_BAG REQUIRED QUIET IMPORTED_TARGET liblz4 libzstd yaml-cpp zlib)

if(REHEARSE_ROS)
  include("${CMAKE_CURRENT_LIST_DIR}/ros.cmake")
else()
  find_package(fastrtps 2 REQUIRED)
  include("${CMAKE_CURRENT_LIST_DIR}/rosidl.cmake")
endif()
