include("${CMAKE_CURRENT_LIST_DIR}/dependencies.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/rehearseTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/functions.cmake")
