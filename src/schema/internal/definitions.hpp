#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "rehearse/schema/schema.hpp"

namespace rehearse {

/// A field as a file declares it. A nested type is known only by its full name.
struct Declaration {
  Field field;
  std::string type = {};
};

/// The fields of message types, by their full names.
using Definitions = std::map<std::string, std::vector<Declaration>>;

/// Adds what a `.msg`, `.srv` or `.action` text defines as `name`. Throws SchemaError.
void parse_msg(std::string_view text, const std::string& name, Definitions& definitions);

/// Adds every struct of an `.idl` text. Throws SchemaError.
void parse_idl(std::string_view text, Definitions& definitions);

/// "pkg/srv/Add", from that or from a part of it, such as "pkg/srv/Add_Request".
std::string interface_of(const std::string& name);

/// The length of an array, or a bound. Throws SchemaError unless it is from 1 to 2^32 - 1.
size_t parse_length(std::string_view digits);

/// Turns definitions into types.
class TypeBuilder {
 public:
  /// Asked for a name with no definition. It may return the type, or add the definition.
  using Lookup = std::function<const MessageType*(const std::string& name)>;

  explicit TypeBuilder(Definitions& definitions, Lookup lookup = {})
      : definitions_(definitions), lookup_(std::move(lookup)) {}

  /// Knows the types that ROS 2 wraps services and actions in. Throws SchemaError.
  const MessageType& build(const std::string& name);

 private:
  struct Built {
    const MessageType* type;
    size_t depth;
  };

  Built find(const std::string& name);
  Built make(const std::string& name);

  Definitions& definitions_;
  Lookup lookup_;
  std::map<std::string, Built> built_;
  /// The types that are being built, outermost first.
  std::vector<std::string> open_;
};

}  // namespace rehearse
