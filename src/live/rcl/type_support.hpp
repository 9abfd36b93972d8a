#pragma once

#include <string>

#include <rosidl_runtime_c/message_type_support_struct.h>

namespace rehearse {

/// Loads the type support of kind `support`, such as "rosidl_typesupport_cpp", for the message type
/// `name`, such as "std_msgs/msg/String". Throws UsageError if it is not installed.
const rosidl_message_type_support_t* load_type_support(const std::string& support,
                                                       const std::string& name);

}  // namespace rehearse
