# How Rehearse's own targets are declared.

# Installs `target`, and names it rehearse::<name> both in this build and once installed.
function(rehearse_export target name)
  add_library(rehearse::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  install(TARGETS ${target} EXPORT rehearseTargets OBJECTS DESTINATION "${CMAKE_INSTALL_LIBDIR}/rehearse")
endfunction()

# rehearse_add_layer(<name> [OBJECT|PROGRAM] [EXCLUDE <folder>] [PUBLIC <target>...] [PRIVATE <target>...])
#
# Makes src/<name> a library whose headers are included as "rehearse/<name>/...". Each layer has an
# include root of its own, so including a layer that it does not link fails to compile.
#
# An OBJECT layer defines functions of other libraries. Its objects go into the test's executable,
# since a library would be passed over in silence, depending on the order of the link.
#
# The PROGRAM layer is the `rehearse` executable.
function(rehearse_add_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "OBJECT;PROGRAM" EXCLUDE "")
  set(folder "${PROJECT_SOURCE_DIR}/src/${name}")
  set(root "${PROJECT_BINARY_DIR}/layers/${name}")
  file(MAKE_DIRECTORY "${root}/rehearse")
  file(CREATE_LINK "${folder}" "${root}/rehearse/${name}" SYMBOLIC)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${folder}/*.cpp")

  if(layer_EXCLUDE)
    list(FILTER sources EXCLUDE REGEX "/src/${name}/${layer_EXCLUDE}/")
  endif()

  if(layer_OBJECT)
    add_library(rehearse_${name} OBJECT ${sources})
    target_link_libraries(rehearse_${name} INTERFACE
      "$<BUILD_INTERFACE:$<TARGET_OBJECTS:rehearse_${name}>>"
      "$<INSTALL_INTERFACE:$<TARGET_OBJECTS:rehearse::${name}>>")
  elseif(layer_PROGRAM)
    add_executable(rehearse_${name} ${sources})
    set_target_properties(rehearse_${name} PROPERTIES
      OUTPUT_NAME rehearse RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
  else()
    add_library(rehearse_${name} STATIC ${sources})
  endif()
  # Files are compiled in batches, since most of the time goes into the headers that they share.
  set_target_properties(rehearse_${name} PROPERTIES
    POSITION_INDEPENDENT_CODE ON UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 12)
  target_compile_features(rehearse_${name} PUBLIC cxx_std_20)
  target_compile_options(rehearse_${name} PRIVATE -fno-semantic-interposition)
  target_include_directories(rehearse_${name} PUBLIC
    "$<BUILD_INTERFACE:${root}>" "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
  target_link_libraries(rehearse_${name} ${layer_UNPARSED_ARGUMENTS} PRIVATE fmt::fmt)
  if(layer_PROGRAM)
    install(TARGETS rehearse_${name})
    return()
  endif()
  rehearse_export(rehearse_${name} ${name})
  install(DIRECTORY "${folder}" DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/rehearse"
          FILES_MATCHING PATTERN "*.hpp" PATTERN internal EXCLUDE)
endfunction()
