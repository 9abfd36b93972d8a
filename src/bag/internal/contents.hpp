#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "rehearse/bag/internal/stored_file.hpp"
#include "rehearse/schema/library.hpp"

namespace rehearse::detail {

/// The files of a bag, joined.
class BagContents : public std::enable_shared_from_this<BagContents> {
 public:
  struct Part {
    bag::Segment segment;
    size_t file;
  };

  BagContents(std::string bag_path, BagOptions options);

  [[nodiscard]] size_t index_of(const BagTopic& topic) const { return &topic - topics.data(); }

  // These throw BagError.

  const MessageType& definition(const BagTopic& topic) const;
  void require_readable_as(const BagTopic& topic, const MessageType& type) const;
  [[noreturn]] void refuse(const BagTopic& topic, const std::string& cause) const;

  std::string path;
  bag::OnProgress on_progress;
  std::vector<BagFile> files;
  std::vector<BagTopic> topics;
  /// For each file, the index in `topics` of each of its own.
  std::vector<std::vector<uint32_t>> topics_of_file;
  /// In the order in which they were written.
  std::vector<Part> parts;
  Duration start{};
  Duration end{};

 private:
  struct Known {
    const MessageType* definition = nullptr;
    const MessageType* readable_as = nullptr;
  };

  void add_topics(std::vector<BagTopic> own);
  /// By its schema, or else by the library. Null if it has no schema and the library no type.
  const MessageType* stated_definition(const BagTopic& topic) const;
  [[nodiscard]] bool fits_first_message(const BagTopic& topic, const MessageType& type) const;

  TypeLibrary library_;
  std::multimap<std::string, uint32_t> by_name_;
  mutable std::vector<Known> known_;
};

/// A pass over the selected messages of a bag.
BagReader read_messages(std::shared_ptr<const BagContents> bag, const BagSelection& selection);

}  // namespace rehearse::detail
