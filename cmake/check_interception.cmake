# A script that the build runs. It compares the functions that Rehearse defines with those of the
# installed ROS 2, since a gap would otherwise show only as a crash or a wrong verdict.
#
# NM: the program. OBJECTS: ours. RMW_HEADERS: the folder of rmw.h. RMW_LIBRARY: librmw.so.
# CLIENT_LIBRARIES: those of rcl and rclcpp. SEVERITY: FATAL_ERROR or WARNING.

cmake_minimum_required(VERSION 3.22)

# The functions of ROS 2 that the files define, leaving out inline ones.
function(list_functions result)
  execute_process(COMMAND "${NM}" --defined-only ${ARGN} OUTPUT_VARIABLE text COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL " T (rmw_|rcl_|_ZN6rclcpp)[A-Za-z0-9_]+" names "${text}")
  list(TRANSFORM names REPLACE "^ T " "")
  set(${result} ${names} PARENT_SCOPE)
endfunction()

list_functions(ours ${OBJECTS})
list_functions(rmw_helpers --dynamic "${RMW_LIBRARY}")
list_functions(client_functions --dynamic ${CLIENT_LIBRARIES})

file(GLOB headers "${RMW_HEADERS}/*.h")
foreach(header IN LISTS headers)
  file(READ "${header}" text)
  string(REGEX MATCHALL "\nrmw_[a-z0-9_]+\\(" names "${text}")
  list(APPEND undefined ${names})
endforeach()
list(TRANSFORM undefined REPLACE "[\n(]" "")
if(NOT "rmw_publish" IN_LIST undefined)
  message(FATAL_ERROR "No declaration of rmw_publish was found in ${RMW_HEADERS}")
endif()
# No rmw defines the last.
list(REMOVE_ITEM undefined ${ours} ${rmw_helpers} rmw_node_assert_liveliness)

set(outdated ${ours})
list(FILTER outdated EXCLUDE REGEX "^rmw_")
list(REMOVE_ITEM outdated ${client_functions})

if(undefined)
  list(JOIN undefined ", " undefined)
  string(APPEND problems "This ROS 2 declares functions that rmw_rehearse does not define, so a sim "
                         "scenario would call the real middleware: ${undefined}.\n")
endif()
if(outdated)
  list(JOIN outdated ", " outdated)
  string(APPEND problems "Rehearse intercepts functions that this ROS 2 does not have: ${outdated}.\n")
endif()
if(problems)
  message(${SEVERITY} "${problems}Update Rehearse. With -DREHEARSE_TREAT_ROS_AS=NAME this is only a warning.")
endif()
