<?xml version="1.0"?>
<package format="3">
  <name>rehearse</name>
  <version>0.1.0</version>
  <description>Tests ROS 2 robot software with scenarios, on a virtual clock or a live graph.</description>
  <maintainer email="maintainers@rehearse.invalid">The Rehearse project</maintainer>
  <license>Apache-2.0</license>

  <buildtool_depend>cmake</buildtool_depend>
  <buildtool_depend>pkg-config</buildtool_depend>

  <build_depend>cli11</build_depend>
  <build_depend>nlohmann-json-dev</build_depend>

  <depend>action_msgs</depend>
  <depend>ament_index_cpp</depend>
  <depend>builtin_interfaces</depend>
  <depend>class_loader</depend>
  <depend>fastcdr</depend>
  <depend>fmt</depend>
  <depend>geometry_msgs</depend>
  <depend>gtest</depend>
  <depend>libdw-dev</depend>
  <depend>libgmock-dev</depend>
  <depend>liblz4-dev</depend>
  <depend>libsqlite3-dev</depend>
  <depend>libzstd-dev</depend>
  <depend>lifecycle_msgs</depend>
  <depend>rcl</depend>
  <depend>rcl_interfaces</depend>
  <depend>rclcpp</depend>
  <depend>rclcpp_components</depend>
  <depend>rmw_dds_common</depend>
  <depend>rosgraph_msgs</depend>
  <depend>rosidl_default_generators</depend>
  <depend>rosidl_typesupport_introspection_c</depend>
  <depend>rosidl_typesupport_introspection_cpp</depend>
  <depend>sensor_msgs</depend>
  <depend>std_msgs</depend>
  <depend>std_srvs</depend>
  <depend>tf2</depend>
  <depend>tf2_msgs</depend>
  <depend>unique_identifier_msgs</depend>
  <depend>yaml-cpp</depend>
  <depend>zlib</depend>

  <export>
    <build_type>cmake</build_type>
  </export>
</package>
