# Compiles SOURCE with MISUSE defined, and requires exactly one error, which has the words SAYS.

list(TRANSFORM INCLUDES PREPEND -I)
execute_process(
  COMMAND "${CMAKE_COMMAND}" -E env LC_ALL=C "${COMPILER}" -std=c++20 -fsyntax-only ${INCLUDES} -D${MISUSE} -x c++ "${SOURCE}"
  ERROR_VARIABLE output)
string(REPLACE ";" "," output "${output}")
string(REGEX MATCHALL "error: [^\n]*" errors "${output}")
list(LENGTH errors count)
if(NOT count EQUAL 1 OR NOT errors MATCHES "${SAYS}")
  message(FATAL_ERROR "Expected one error that says \"${SAYS}\", and got ${count}:\n${output}")
endif()
