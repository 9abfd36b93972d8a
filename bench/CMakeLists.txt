# Benchmarks print ratios and assert nothing about time, so CTest does not run them.

add_executable(stamper stamper.cpp)
target_link_libraries(stamper PRIVATE rehearse::unit)

add_executable(bench expect_cost.cpp measure.cpp round_trip.cpp wake_up.cpp)
target_link_libraries(bench PRIVATE rehearse::main rehearse::live fastrtps fmt::fmt)
target_compile_definitions(bench PRIVATE STAMPER_PROGRAM="$<TARGET_FILE:stamper>")
add_dependencies(bench stamper)
