# How Rehearse's own targets are declared.

# Installs `target`, and names it rehearse::<name> both in this build and once installed.
function(rehearse_export target name)
  add_library(rehearse::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name})
  install(TARGETS ${target} EXPORT rehearseTargets)
endfunction()

# rehearse_add_layer(<name> [PUBLIC <target>...] [PRIVATE <target>...])
#
# Makes src/<name> a library whose headers are included as "rehearse/<name>/...". Each layer has an
# include root of its own, so including a layer that it does not link fails to compile.
function(rehearse_add_layer name)
  set(folder "${PROJECT_SOURCE_DIR}/src/${name}")
  set(root "${PROJECT_BINARY_DIR}/layers/${name}")
  file(MAKE_DIRECTORY "${root}/rehearse")
  file(CREATE_LINK "${folder}" "${root}/rehearse/${name}" SYMBOLIC)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${folder}/*.cpp")

  add_library(rehearse_${name} STATIC ${sources})
  set_target_properties(rehearse_${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_compile_features(rehearse_${name} PUBLIC cxx_std_20)
  target_compile_options(rehearse_${name} PRIVATE -fno-semantic-interposition)
  target_include_directories(rehearse_${name} PUBLIC
    "$<BUILD_INTERFACE:${root}>" "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
  target_link_libraries(rehearse_${name} ${ARGN} PRIVATE fmt::fmt)
  rehearse_export(rehearse_${name} ${name})
  install(DIRECTORY "${folder}" DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/rehearse"
          FILES_MATCHING PATTERN "*.hpp" PATTERN internal EXCLUDE)
endfunction()
