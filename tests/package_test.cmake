# Installs BUILD, moves the install, and runs a copy of the project EXAMPLE against it.

set(scratch "${BUILD}/package test")
file(REMOVE_RECURSE "${scratch}")

function(run)
  execute_process(COMMAND ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

run("${CMAKE_COMMAND}" --install "${BUILD}" --prefix "${scratch}/staged")
file(RENAME "${scratch}/staged" "${scratch}/prefix")
file(COPY "${EXAMPLE}/" DESTINATION "${scratch}/project")
run("${CMAKE_COMMAND}" -S "${scratch}/project" -B "${scratch}/build" -G Ninja
    "-DCMAKE_PREFIX_PATH=${scratch}/prefix" "-DCMAKE_CXX_FLAGS=${FLAGS}")
run("${CMAKE_COMMAND}" --build "${scratch}/build" -j 2)
run("${CMAKE_CTEST_COMMAND}" --test-dir "${scratch}/build" --no-tests=error --output-on-failure)
