# Builds ROS 2's own test interfaces, and a header that lists every message type in them, so that no
# type can be left out of the serialization tests.

find_path(TEST_INTERFACE_FILES msg/BasicTypes.msg PATH_SUFFIXES share/test_interface_files REQUIRED)
file(GLOB files "${TEST_INTERFACE_FILES}/*/*.msg" "${TEST_INTERFACE_FILES}/*/*.srv"
                "${TEST_INTERFACE_FILES}/*/*.action")
rehearse_add_interfaces(test_msgs ${files})

set(parts_of_srv _Request _Response)
set(parts_of_action _Goal _Result _Feedback _FeedbackMessage _SendGoal_Request _SendGoal_Response
                    _GetResult_Request _GetResult_Response)
set(includes "")
set(types "")
foreach(file IN LISTS files)
  string(REGEX MATCH "([A-Za-z]+)\\.([a-z]+)$" unused "${file}")
  set(name ${CMAKE_MATCH_1})
  set(kind ${CMAKE_MATCH_2})
  _rehearse_header_stem(stem ${name})
  string(APPEND includes "#include <test_msgs/${kind}/${stem}.hpp>\n")
  if(kind STREQUAL "msg")
    list(APPEND types test_msgs::msg::${name})
  endif()
  foreach(part IN LISTS parts_of_${kind})
    list(APPEND types test_msgs::${kind}::${name}${part})
  endforeach()
endforeach()
list(JOIN types ", " types)
file(CONFIGURE OUTPUT test_msgs/include/test_msgs_types.hpp
     CONTENT "${includes}#include <gtest/gtest.h>\nusing TestMsgsTypes = testing::Types<${types}>;\n")
