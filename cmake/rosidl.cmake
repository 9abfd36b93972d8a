# Finds rosidl's C++ runtime and generators, and runs them.
#
# rosidl's own CMake macros allow one package per project, need an ament package.xml and also build
# C bindings, so the generators are called directly.

find_program(REHEARSE_ROSIDL_CPP rosidl_generator_cpp
  PATH_SUFFIXES libexec/rosidl NO_CMAKE_ENVIRONMENT_PATH NO_SYSTEM_ENVIRONMENT_PATH)
if(NOT REHEARSE_ROSIDL_CPP)
  message(FATAL_ERROR "Rehearse needs rosidl. On Debian: apt install rosidl-core")
endif()
get_filename_component(_rehearse_prefix "${REHEARSE_ROSIDL_CPP}/../../.." ABSOLUTE)
set(REHEARSE_ROSIDL_PREFIX "${_rehearse_prefix}" CACHE INTERNAL "")

# The first python3 on PATH is often a virtual environment that cannot import rosidl.
find_program(REHEARSE_ROSIDL_PYTHON python3 HINTS "${REHEARSE_ROSIDL_PREFIX}/bin"
  NO_DEFAULT_PATH REQUIRED)

if(NOT TARGET rehearse::rosidl)
  find_library(REHEARSE_ROSIDL_INTROSPECTION rosidl_typesupport_introspection_cpp
    NO_CMAKE_ENVIRONMENT_PATH NO_SYSTEM_ENVIRONMENT_PATH REQUIRED)
  find_library(REHEARSE_ROSIDL_RUNTIME rosidl_runtime_c
    NO_CMAKE_ENVIRONMENT_PATH NO_SYSTEM_ENVIRONMENT_PATH REQUIRED)
  add_library(rehearse::rosidl INTERFACE IMPORTED GLOBAL)
  target_link_libraries(rehearse::rosidl INTERFACE
    "${REHEARSE_ROSIDL_INTROSPECTION}" "${REHEARSE_ROSIDL_RUNTIME}")
  foreach(_rehearse_name rosidl_runtime_c rosidl_runtime_cpp rosidl_typesupport_interface
                         rosidl_typesupport_introspection_c rosidl_typesupport_introspection_cpp)
    target_include_directories(rehearse::rosidl INTERFACE
      "${REHEARSE_ROSIDL_PREFIX}/include/${_rehearse_name}")
  endforeach()
endif()

# Sets `out` to the remaining arguments as the items of a JSON array.
function(_rehearse_json_items out)
  list(TRANSFORM ARGN REPLACE "([\"\\])" "\\\\\\1")
  list(JOIN ARGN "\", \"" items)
  set(${out} "\"${items}\"" PARENT_SCOPE)
endfunction()

# Sets `out` to the name that rosidl gives the header of an interface: robot_state for RobotState.
function(_rehearse_header_stem out name)
  string(REGEX REPLACE "([A-Z])([A-Z][a-z])" "\\1_\\2" stem ${name})
  string(REGEX REPLACE "([a-z0-9])([A-Z])" "\\1_\\2" stem ${stem})
  string(TOLOWER ${stem} stem)
  set(${out} ${stem} PARENT_SCOPE)
endfunction()

# Makes `target`, a static library with the structs and introspection of `package`.
function(_rehearse_generate_interfaces target package)
  set(out "${CMAKE_CURRENT_BINARY_DIR}/${target}")
  set(include_dir "${out}/include/${package}")
  # The package compiles as one file, since each file would parse the same headers again.
  set(declarations "#include <rosidl_typesupport_introspection_cpp/message_type_support_decl.hpp>\n")
  foreach(list unity sources source_tuples idl_tuples generated)
    set(${list} "")
  endforeach()

  foreach(file IN LISTS ARGN)
    get_filename_component(file "${file}" ABSOLUTE)
    get_filename_component(folder "${file}" DIRECTORY)
    get_filename_component(file_name "${file}" NAME)
    if(NOT EXISTS "${file}")
      message(FATAL_ERROR "Interface file ${file} does not exist")
    elseif(NOT file_name MATCHES "^([A-Z][A-Za-z0-9]*)\\.(msg|srv|action)$")
      message(FATAL_ERROR
        "Interface file ${file} must have a CamelCase name that ends in .msg, .srv or .action")
    endif()
    set(name ${CMAKE_MATCH_1})
    set(kind ${CMAKE_MATCH_2})
    _rehearse_header_stem(stem ${name})

    list(APPEND sources "${file}")
    list(APPEND source_tuples "${folder}:${file_name}")
    list(APPEND idl_tuples "${out}/idl:${kind}/${name}.idl")
    list(APPEND generated
      "${include_dir}/${kind}/${stem}.hpp"
      "${include_dir}/${kind}/detail/${stem}__builder.hpp"
      "${include_dir}/${kind}/detail/${stem}__struct.hpp"
      "${include_dir}/${kind}/detail/${stem}__traits.hpp")
    string(APPEND unity "#include <${package}/${kind}/detail/${stem}__type_support.cpp>\n")
    if(kind STREQUAL "msg")
      # A message can be used before the file that specializes this template for it.
      string(APPEND declarations "#include <${package}/msg/detail/${stem}__struct.hpp>
template <> const rosidl_message_type_support_t* rosidl_typesupport_introspection_cpp::
    get_message_type_support_handle<${package}::msg::${name}>();\n")
    endif()
  endforeach()

  _rehearse_json_items(source_items ${source_tuples})
  _rehearse_json_items(idl_items ${idl_tuples})
  _rehearse_json_items(dependency_items ${sources})
  file(GENERATE OUTPUT "${out}/adapter.json" CONTENT "{\"non_idl_tuples\": [${source_items}]}")
  file(GENERATE OUTPUT "${out}/unity.in" CONTENT "${declarations}${unity}")
  set(commands "")
  foreach(generator rosidl_generator_cpp rosidl_typesupport_introspection_cpp)
    file(GENERATE OUTPUT "${out}/${generator}.json" CONTENT "{
      \"package_name\": \"${package}\", \"output_dir\": \"${include_dir}\",
      \"template_dir\": \"${REHEARSE_ROSIDL_PREFIX}/share/${generator}/resource\",
      \"idl_tuples\": [${idl_items}], \"target_dependencies\": [${dependency_items}]}")
    list(APPEND commands COMMAND "${REHEARSE_ROSIDL_PYTHON}" -I
      "${REHEARSE_ROSIDL_PREFIX}/libexec/rosidl/${generator}"
      --generator-arguments-file "${out}/${generator}.json")
  endforeach()

  add_custom_command(
    OUTPUT "${out}/${package}.cpp"
    BYPRODUCTS ${generated}
    COMMAND "${REHEARSE_ROSIDL_PYTHON}" -I -m rosidl_adapter --package-name ${package}
      --arguments-file "${out}/adapter.json" --output-dir "${out}/idl"
      --output-file "${out}/idl.txt" > "${out}/adapter.log"
    ${commands}
    COMMAND "${CMAKE_COMMAND}" -E copy "${out}/unity.in" "${out}/${package}.cpp"
    DEPENDS ${sources} "${out}/adapter.json" "${out}/unity.in"
    COMMENT "Generating the interfaces of ${package}"
    VERBATIM)

  add_library(${target} STATIC "${out}/${package}.cpp")
  set_target_properties(${target} PROPERTIES
    POSITION_INDEPENDENT_CODE ON EXPORT_COMPILE_COMMANDS OFF)
  target_compile_features(${target} PUBLIC cxx_std_17)
  target_include_directories(${target} SYSTEM PUBLIC "$<BUILD_INTERFACE:${out}/include>")
  target_link_libraries(${target} PUBLIC rehearse::rosidl)
endfunction()
