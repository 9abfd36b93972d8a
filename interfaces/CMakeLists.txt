# The standard ROS 2 interfaces that Rehearse and its examples need, for machines without ROS 2.
# They are bare field lists: the same names, types and order as ROS 2's, so the wire is the same.

add_library(rehearse_interfaces INTERFACE)
rehearse_export(rehearse_interfaces interfaces)

if(REHEARSE_ROS)
  foreach(package IN LISTS REHEARSE_STANDARD_INTERFACES)
    target_link_libraries(rehearse_interfaces INTERFACE ${package}::${package}__rosidl_typesupport_cpp)
  endforeach()
  return()
endif()

# A header that lists the messages, so that a bag with no schemas can be read with them.
file(GLOB messages RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS "*/msg/*.msg")
list(TRANSFORM messages REPLACE "\\.msg$" "")
foreach(message IN LISTS messages)
  _rehearse_header_stem(stem ${message})
  string(APPEND includes "#include <${stem}.hpp>\n")
endforeach()
list(TRANSFORM messages REPLACE "/" "::")
list(JOIN messages ", " messages)
file(CONFIGURE OUTPUT listing/standard_messages.hpp
     CONTENT "${includes}#include <tuple>\nusing StandardMessages = std::tuple<${messages}>;\n")

foreach(package IN LISTS REHEARSE_STANDARD_INTERFACES)
  file(GLOB files CONFIGURE_DEPENDS "${package}/*/*")
  set(target rehearse_${package})
  _rehearse_generate_interfaces(${target} ${package} ${files})
  target_link_libraries(${target} PUBLIC ${previous})
  target_include_directories(${target} SYSTEM INTERFACE
    "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/rehearse/interfaces>")
  install(DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/${target}/include/"
          DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/rehearse/interfaces"
          FILES_MATCHING PATTERN "*.hpp")
  rehearse_export(${target} ${package})
  set(previous ${target})
endforeach()
target_link_libraries(rehearse_interfaces INTERFACE ${previous})
