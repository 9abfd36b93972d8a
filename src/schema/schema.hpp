#pragma once

// Message types as text, which is how bags store them.

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "rehearse/message/type.hpp"

namespace rehearse {

/// A definition that is invalid, incomplete, recursive or past a limit.
class SchemaError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// "std_msgs/msg/String", from that or from "std_msgs/String". "pkg/Add_Request" is in `srv`.
std::string full_type_name(std::string_view name);

/// The type `name`, from a schema whose `encoding` is "ros2msg" or "ros2idl". Throws SchemaError.
const MessageType& parse_schema(const std::string& name, std::string_view encoding,
                                std::string_view text);

/// The "ros2msg" schema of a type and of all that it holds.
std::string write_schema(const MessageType& type);

/// A type that ROS 2 wraps a service's or an action's `parts` in, such as "pkg/srv/Add_Event".
const MessageType& wrapper_type(const std::string& name,
                                const std::vector<const MessageType*>& parts);

}  // namespace rehearse
