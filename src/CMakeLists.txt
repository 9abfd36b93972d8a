# The layers, from the bottom up. docs/architecture.md says what each is for.

rehearse_add_layer(kernel PUBLIC Threads::Threads)
rehearse_add_layer(message PUBLIC rehearse::kernel rehearse::rosidl PRIVATE fastcdr)
rehearse_add_layer(events PUBLIC rehearse::message)
rehearse_add_layer(bus PUBLIC rehearse::events rehearse::interfaces)
rehearse_add_layer(sim PUBLIC rehearse::bus)
rehearse_add_layer(live PUBLIC rehearse::bus PRIVATE fastrtps fastcdr)
rehearse_add_layer(unit PUBLIC rehearse::bus PRIVATE rehearse::live)
rehearse_add_layer(scenario PUBLIC rehearse::unit GTest::gmock GTest::gtest
                            PRIVATE rehearse::sim rehearse::live)

# What users link: the library with <rehearse/rehearse.hpp>, and the same with a main().
file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/rehearse.hpp"
     "${PROJECT_BINARY_DIR}/layers/scenario/rehearse/rehearse.hpp" SYMBOLIC)
install(FILES rehearse.hpp DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/rehearse")
add_library(rehearse_rehearse INTERFACE)
target_link_libraries(rehearse_rehearse INTERFACE rehearse::scenario)
rehearse_export(rehearse_rehearse rehearse)
add_library(rehearse_main INTERFACE)
target_link_libraries(rehearse_main INTERFACE rehearse::rehearse GTest::gmock_main)
rehearse_export(rehearse_main main)
