# Sets REHEARSE_ROS_YEAR to the year in which the ROS 2 that was found came out. src/distribution has
# what differs between them. The version of rclcpp decides, since ROS_DISTRO need not be exported.

set(names humble jazzy lyrical)
set(rclcpp_majors 16 28 32)
set(years 2022 2024 2026)

set(REHEARSE_TREAT_ROS_AS "" CACHE STRING "To try another distribution of ROS 2: the nearest of ${names}")
if(REHEARSE_TREAT_ROS_AS)
  list(FIND names "${REHEARSE_TREAT_ROS_AS}" index)
else()
  string(REGEX MATCH "^[0-9]+" major "${rclcpp_VERSION}")
  list(FIND rclcpp_majors "${major}" index)
endif()
if(index EQUAL -1)
  list(JOIN names ", " names)
  message(FATAL_ERROR
    "Rehearse does not know this distribution of ROS 2, which has rclcpp ${rclcpp_VERSION}, so its "
    "verdicts could be wrong. To try it anyway, pass -DREHEARSE_TREAT_ROS_AS=NAME to CMake, with the "
    "nearest of these names: ${names}.")
endif()
list(GET years ${index} REHEARSE_ROS_YEAR)
