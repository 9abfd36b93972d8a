# The layers, from the bottom up. docs/architecture.md says what each is for.

rehearse_add_layer(kernel PUBLIC Threads::Threads)
rehearse_add_layer(distribution PUBLIC rehearse::kernel)
target_compile_definitions(rehearse_distribution PUBLIC REHEARSE_ROS_YEAR=${REHEARSE_ROS_YEAR})
rehearse_add_layer(threads OBJECT PUBLIC rehearse::kernel PRIVATE ${CMAKE_DL_LIBS})
# In every build, since its malloc must reach a sanitizer's by a tail call.
target_compile_options(rehearse_threads PRIVATE -O2)
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize=[a-z,]*thread")
  # ThreadSanitizer calls this layer before it is ready to watch. What that calls must be inlined.
  target_compile_options(rehearse_threads PRIVATE -fno-sanitize=thread)
endif()
find_path(REHEARSE_LIBDW_HEADERS elfutils/libdwfl.h REQUIRED)
target_include_directories(rehearse_threads SYSTEM PRIVATE "${REHEARSE_LIBDW_HEADERS}")
rehearse_add_layer(message PUBLIC rehearse::kernel rehearse::rosidl PRIVATE fastcdr)
rehearse_add_layer(schema PUBLIC rehearse::message PRIVATE rehearse::interfaces)
target_include_directories(rehearse_schema SYSTEM PRIVATE "${PROJECT_BINARY_DIR}/interfaces/listing")
rehearse_add_layer(events PUBLIC rehearse::message)
rehearse_add_layer(bus PUBLIC rehearse::events rehearse::interfaces rehearse::distribution)
rehearse_add_layer(sim PUBLIC rehearse::bus)
if(REHEARSE_ROS)
  rehearse_add_layer(live EXCLUDE dds PUBLIC rehearse::bus PRIVATE rehearse::sim rcl::rcl ${CMAKE_DL_LIBS}
                     rmw_dds_common::rmw_dds_common__rosidl_typesupport_cpp)
else()
  rehearse_add_layer(live EXCLUDE rcl PUBLIC rehearse::bus PRIVATE fastrtps fastcdr)
endif()
rehearse_add_layer(bag PUBLIC rehearse::bus PRIVATE rehearse::schema SQLite::SQLite3 PkgConfig::REHEARSE_BAG)
rehearse_add_layer(unit PUBLIC rehearse::bus PRIVATE rehearse::live)
rehearse_add_layer(topology PUBLIC rehearse::bag)
if(REHEARSE_ROS)
  rehearse_add_layer(supervisor PUBLIC rehearse::unit rehearse::topology PRIVATE rehearse::live rclcpp::rclcpp)
  # So that only a program whose graph has an rclcpp node links to it.
  set_source_files_properties(supervisor/rclcpp/instance.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
else()
  rehearse_add_layer(supervisor EXCLUDE rclcpp PUBLIC rehearse::unit rehearse::topology PRIVATE rehearse::live)
endif()
rehearse_add_layer(explore PUBLIC rehearse::events)
rehearse_add_layer(harness PUBLIC rehearse::unit rehearse::bag PRIVATE rehearse::sim)
rehearse_add_layer(scenario PUBLIC rehearse::harness rehearse::supervisor rehearse::sim rehearse::explore
                                   GTest::gmock GTest::gtest
                            PRIVATE rehearse::schema rehearse::live rehearse::threads)
if(REHEARSE_ROS)
  rehearse_add_layer(ros OBJECT PUBLIC rehearse::scenario rclcpp::rclcpp
    PRIVATE rehearse::live rehearse::sim rehearse::threads ament_index_cpp::ament_index_cpp class_loader::class_loader
            rclcpp_components::component rmw_dds_common::rmw_dds_common_library ${CMAKE_DL_LIBS}
            rosidl_typesupport_introspection_c::rosidl_typesupport_introspection_c)
  if(REHEARSE_TF2)
    target_compile_definitions(rehearse_ros PRIVATE REHEARSE_TF2)
    target_link_libraries(rehearse_ros PRIVATE tf2::tf2 tf2_msgs::tf2_msgs__rosidl_typesupport_cpp)
  endif()

  find_path(REHEARSE_RMW_HEADERS rmw.h PATHS ${rmw_INCLUDE_DIRS} PATH_SUFFIXES rmw REQUIRED NO_DEFAULT_PATH)
  set(check_interception "${CMAKE_COMMAND}" "-DNM=${CMAKE_NM}" "-DRMW_HEADERS=${REHEARSE_RMW_HEADERS}"
      "-DRMW_LIBRARY=$<TARGET_FILE:rmw::rmw>"
      "-DCLIENT_LIBRARIES=$<TARGET_FILE:rcl::rcl>$<SEMICOLON>$<TARGET_FILE:rclcpp::rclcpp>"
      "-DSEVERITY=$<IF:$<BOOL:${REHEARSE_TREAT_ROS_AS}>,WARNING,FATAL_ERROR>")
  set(REHEARSE_CHECK_INTERCEPTION "${check_interception}" PARENT_SCOPE)
  add_custom_target(rehearse_check_interception ALL VERBATIM COMMAND ${check_interception}
    "-DOBJECTS=$<TARGET_OBJECTS:rehearse_ros>" -P "${PROJECT_SOURCE_DIR}/cmake/check_interception.cmake")
  add_dependencies(rehearse_check_interception rehearse_ros)
endif()

find_package(CLI11 2 REQUIRED)
find_package(nlohmann_json REQUIRED)
rehearse_add_layer(cli PROGRAM PRIVATE rehearse::topology rehearse::live rehearse::schema rehearse::explore
                                       CLI11::CLI11 nlohmann_json::nlohmann_json)
target_compile_definitions(rehearse_cli PRIVATE REHEARSE_VERSION="${PROJECT_VERSION}")
# The page of `rehearse report` is compiled in. Its scripts share one scope, in this order.
foreach(part page.html page.css data.js view.js lanes.js plots.js details.js main.js)
  get_filename_component(language ${part} EXT)
  file(READ cli/page/${part} text)
  string(APPEND page${language} "${text}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS cli/page/${part})
endforeach()
configure_file(cli/page/page_parts.hpp.in page/page_parts.hpp @ONLY)
target_include_directories(rehearse_cli SYSTEM PRIVATE "${CMAKE_CURRENT_BINARY_DIR}/page")

# What users link: the library with <rehearse/rehearse.hpp>, and the same with a main().
file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/rehearse.hpp"
     "${PROJECT_BINARY_DIR}/layers/scenario/rehearse/rehearse.hpp" SYMBOLIC)
install(FILES rehearse.hpp DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/rehearse")
add_library(rehearse_rehearse INTERFACE)
target_link_libraries(rehearse_rehearse INTERFACE rehearse::scenario)
# libuuid may be loaded only with a component.
target_link_options(rehearse_rehearse INTERFACE LINKER:--export-dynamic-symbol=uuid_generate
                    LINKER:--export-dynamic-symbol=uuid_generate_random)
if(REHEARSE_ROS)
  target_link_libraries(rehearse_rehearse INTERFACE rehearse::ros)
endif()
# Otherwise each run's process would look up the same symbols again.
target_link_options(rehearse_rehearse INTERFACE LINKER:-z,now)
rehearse_export(rehearse_rehearse rehearse)
add_library(rehearse_main INTERFACE)
target_link_libraries(rehearse_main INTERFACE rehearse::rehearse GTest::gmock_main)
rehearse_export(rehearse_main main)
