# Finds what Rehearse links against. Both its own build and its installed package include this.

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(GTest REQUIRED CONFIG)
find_package(fastcdr 1 REQUIRED)
find_package(fastrtps 2 REQUIRED)
include("${CMAKE_CURRENT_LIST_DIR}/rosidl.cmake")
