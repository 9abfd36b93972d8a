# The tests of a build with ROS 2.

add_executable(rclcpp_peer programs/rclcpp_peer.cpp)
target_link_libraries(rclcpp_peer PRIVATE rclcpp::rclcpp std_msgs::std_msgs__rosidl_typesupport_cpp)

add_executable(rclcpp_graph programs/rclcpp_graph.cpp)
target_link_libraries(rclcpp_graph PRIVATE rehearse::supervisor rclcpp::rclcpp)

find_package(rclcpp_action QUIET REQUIRED)
find_package(rclcpp_lifecycle QUIET REQUIRED)
add_library(rclcpp_include_order OBJECT programs/rclcpp_include_order.cpp)
target_link_libraries(rclcpp_include_order PRIVATE rehearse::scenario rclcpp_action::rclcpp_action)
add_test_folder(hosting rclcpp_action::rclcpp_action rclcpp_lifecycle::rclcpp_lifecycle
                ament_index_cpp::ament_index_cpp)
add_executable(rclcpp_specimens programs/rclcpp_specimens.cpp)
target_link_libraries(rclcpp_specimens PRIVATE test_support rclcpp_lifecycle::rclcpp_lifecycle)
target_compile_definitions(hosting_test PRIVATE RCLCPP_PROGRAM="$<TARGET_FILE:rclcpp_peer>"
  RCLCPP_GRAPH_PROGRAM="$<TARGET_FILE:rclcpp_graph>"
  RCLCPP_SPECIMENS_PROGRAM="$<TARGET_FILE:rclcpp_specimens>")
add_dependencies(hosting_test rclcpp_graph rclcpp_peer rclcpp_specimens)
target_compile_definitions(confinement_test PRIVATE HOSTS_NODES
  COMMAND_SPECIMENS="$<TARGET_FILE:rclcpp_specimens>")
add_dependencies(confinement_test rclcpp_specimens)

get_filename_component(ros_prefix "${rclcpp_DIR}/../../.." ABSOLUTE)
set(REHEARSE_UNFIXED_ROS "${ros_prefix}/unfixed" CACHE PATH
    "Holds the installs topic_tools/ and rclcpp_action/ without the fixes that docs/exploring.md names")
set(race_programs rclcpp_races)
set(unfixed_headers "${REHEARSE_UNFIXED_ROS}/rclcpp_action/include/rclcpp_action")
if(EXISTS "${unfixed_headers}")
  list(APPEND race_programs rclcpp_races_unfixed)
endif()
foreach(program IN LISTS race_programs)
  add_executable(${program} programs/rclcpp_races.cpp)
  target_link_libraries(${program} PRIVATE test_support rclcpp_action::rclcpp_action)
endforeach()
if(TARGET rclcpp_races_unfixed)
  target_include_directories(rclcpp_races_unfixed SYSTEM BEFORE PRIVATE "${unfixed_headers}")
endif()
add_dependencies(hosting_test ${race_programs})
target_compile_definitions(hosting_test PRIVATE RACES_PROGRAM="$<TARGET_FILE:rclcpp_races>"
  UNFIXED_ROS="${REHEARSE_UNFIXED_ROS}")

if(REHEARSE_TF2)
  target_compile_definitions(hosting_test PRIVATE HAS_TF2)
  target_link_libraries(hosting_test PRIVATE tf2_msgs::tf2_msgs__rosidl_typesupport_cpp)
endif()
set(suites usage_test supervision_test cleaner_test confinement_test hosting_test)

if(DEMO_INTERFACES)
  find_package(nlohmann_json REQUIRED)
  add_test_folder(ros_packages ament_index_cpp::ament_index_cpp nlohmann_json::nlohmann_json ${DEMO_INTERFACES})
  list(APPEND suites ros_packages_test)
else()
  add_test(NAME Packages.NeedTheInterfacesOfRos2Demos COMMAND false)
  set_tests_properties(Packages.NeedTheInterfacesOfRos2Demos PROPERTIES SKIP_RETURN_CODE 1)
endif()

add_executable(rclcpp_generated programs/rclcpp_generated.cpp)
target_include_directories(rclcpp_generated PRIVATE . "${PROJECT_BINARY_DIR}/layers/kernel")
# It starts thousands of times in a long run, and a small program starts faster.
target_compile_options(rclcpp_generated PRIVATE -O1)
target_link_options(rclcpp_generated PRIVATE -s)
target_compile_features(rclcpp_generated PRIVATE cxx_std_20)
target_link_libraries(rclcpp_generated PRIVATE cleaner_msgs rclcpp_action::rclcpp_action)
# Each of its tests runs in both worlds, so it is registered only for each vendor.
add_executable(differential_test differential/differential_test.cpp)
target_link_libraries(differential_test PRIVATE test_support)
target_compile_definitions(differential_test PRIVATE GENERATED_PROGRAM="$<TARGET_FILE:rclcpp_generated>")
add_dependencies(differential_test rclcpp_generated)

foreach(rmw rmw_zenoh_cpp rmw_fastrtps_cpp rmw_cyclonedds_cpp)
  if(EXISTS "${ros_prefix}/lib/lib${rmw}.so")
    set(chosen ENVIRONMENT_MODIFICATION RMW_IMPLEMENTATION=set:${rmw})
    if(rmw STREQUAL rmw_zenoh_cpp)
      add_live_tests(${rmw} "${suites}" ${chosen})
    else()
      add_live_tests(${rmw} "${suites};differential_test" ${chosen})
    endif()
    set(last_installed_rmw ${rmw})
  else()
    add_test(NAME ${rmw}:IsNotInstalled COMMAND false)
    set_tests_properties(${rmw}:IsNotInstalled PROPERTIES SKIP_RETURN_CODE 1)
  endif()
endforeach()
target_compile_definitions(hosting_test PRIVATE LAST_INSTALLED_RMW="${last_installed_rmw}")

# The build's own check must notice a gap. These objects define no function of rmw's.
add_test(NAME Distributions.AFunctionThatWeDoNotDefineIsNamed
  COMMAND ${REHEARSE_CHECK_INTERCEPTION} "-DOBJECTS=$<TARGET_OBJECTS:rehearse_threads>"
          -P "${PROJECT_SOURCE_DIR}/cmake/check_interception.cmake")
set_tests_properties(Distributions.AFunctionThatWeDoNotDefineIsNamed PROPERTIES
  PASS_REGULAR_EXPRESSION "declares functions that.*rmw_publish,")
