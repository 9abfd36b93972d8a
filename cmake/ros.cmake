# Finds the packages of ROS 2, and generates interfaces with its rosidl.

foreach(_rehearse_name IN LISTS REHEARSE_STANDARD_INTERFACES
        ITEMS ament_index_cpp class_loader rcl rclcpp rclcpp_components rmw_dds_common
              rosidl_typesupport_introspection_c rosidl_typesupport_introspection_cpp)
  find_package(${_rehearse_name} QUIET REQUIRED)
endforeach()
if(REHEARSE_TF2)
  find_package(tf2 QUIET REQUIRED)
  find_package(tf2_msgs QUIET REQUIRED)
endif()

if(NOT TARGET rehearse::rosidl)
  add_library(rehearse::rosidl INTERFACE IMPORTED GLOBAL)
  target_link_libraries(rehearse::rosidl INTERFACE rosidl_typesupport_cpp::rosidl_typesupport_cpp
    rosidl_typesupport_introspection_cpp::rosidl_typesupport_introspection_cpp)
  target_compile_definitions(rehearse::rosidl INTERFACE REHEARSE_ROS)
endif()

# Makes `target`, which stands for all the libraries of `package`.
function(_rehearse_generate_interfaces target package)
  set(interface_files ${ARGN})
  set(interface_root "${CMAKE_CURRENT_SOURCE_DIR}")
  add_subdirectory("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/interface_package"
                   "${CMAKE_CURRENT_BINARY_DIR}/${target}")
endfunction()
