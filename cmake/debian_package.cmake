# `cpack` in a build without ROS 2 makes a .deb. With ROS 2, Rehearse is a package of a workspace.

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Tests robot software with scenarios, on a virtual clock or a live graph")
set(CPACK_PACKAGE_CONTACT "The Rehearse project <maintainers@rehearse.invalid>")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
# The libraries are static, so a project that uses them links all that they do.
set(depends cmake g++ make libdw1 libfastcdr-dev libfastrtps-dev libfmt-dev libgmock-dev
    libgtest-dev liblz4-dev libsqlite3-dev libssl-dev libyaml-cpp-dev libzstd-dev pkgconf rosidl-core zlib1g-dev)
list(JOIN depends ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
install(FILES LICENSE DESTINATION "${CMAKE_INSTALL_DOCDIR}" RENAME copyright)
include(CPack)
