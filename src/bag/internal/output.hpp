#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "rehearse/bag/internal/mcap_writer.hpp"

namespace rehearse::bag {

/// The file or the folder of a recording. Members throw BagError.
class Output {
 public:
  /// An empty `path` is a temporary file.
  Output(std::string path, const RecorderOptions& options);

  /// The message's topic must stay where it is.
  void write(const BagMessage& message);
  void close();

  /// Where all that has been written can now be read.
  std::string flush_for_reading();

 private:
  [[nodiscard]] bool is_folder() const { return !path_.empty() && !path_.ends_with(".mcap"); }
  void begin_file();
  void end_file();

  std::string path_;
  const RecorderOptions& options_;
  std::string file_path_;
  std::optional<McapWriter> writer_;
  std::vector<FileSummary> files_;
  /// For `metadata.yaml`.
  std::vector<BagTopic> topics_;
  std::map<const BagTopic*, size_t> indexes_;
};

}  // namespace rehearse::bag
