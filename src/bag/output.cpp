#include "rehearse/bag/internal/output.hpp"

#include <filesystem>
#include <utility>

#include <fmt/format.h>

#include "rehearse/kernel/error.hpp"
#include "rehearse/kernel/text.hpp"

namespace rehearse {
namespace bag {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view metadata_start = "# Written by Rehearse.\nrosbag2_bagfile_information:";

void require_ours(const fs::path& path, bool may_be_protected) {
  if (fs::is_regular_file(fs::symlink_status(path))) {
    const File file = File::open(path);
    if (file.starts_with(metadata_start) || McapWriter::wrote(file, false)) return;
    if (McapWriter::wrote(file, true)) {
      if (may_be_protected) return;
      throw Damage("it is a reference or a robot's recording, which is not recorded over");
    }
  }
  throw Damage("Rehearse did not write it, and will not record over it");
}

std::string split_prefix(const std::string& folder) {
  return fs::weakly_canonical(fs::absolute(folder) / "x").parent_path().filename().string() + "_";
}

/// The files of the recording that is at `path` now. Throws BagError if anything else is there.
std::vector<fs::path> earlier_recording(const std::string& path, bool may_be_protected) try {
  std::vector<fs::path> files;
  const bool is_folder = fs::is_directory(path) && !path.ends_with(".mcap");
  if (is_folder) {
    files.assign(fs::directory_iterator(path), {});
  } else if (fs::exists(fs::symlink_status(path))) {
    files.emplace_back(path);
  }
  for (const fs::path& file : files) {
    in_file(file, [&] { require_ours(file, may_be_protected); });
    if (is_folder && file.filename() != "metadata.yaml" &&
        !file.filename().string().starts_with(split_prefix(path))) {
      throw BagError(fmt::format("{}: the folder holds another recording, {}. Name an empty one.",
                                 path, file.filename().string()));
    }
  }
  return files;
} catch (const fs::filesystem_error& error) {
  throw BagError(fmt::format("{}: cannot look at it: {}", path, error.code().message()));
}

}  // namespace

Output::Output(std::string path, const RecorderOptions& options) try
    : path_(std::move(path)), options_(options) {
  if (options.split_duration) require_positive(*options.split_duration, "split_duration");
  if (options.split_size == 0U) throw UsageError("the split_size must be above zero");
  if ((options.split_size || options.split_duration) && !is_folder()) {
    throw UsageError(path_ + " is one file. To split a recording, name a folder.");
  }
  if (path_.ends_with(".db3") || path_.ends_with(".bag")) {
    throw UsageError(path_ + ": Rehearse records MCAP. Name a .mcap file, or a folder.");
  }
  if (!path_.empty()) {
    const std::vector<fs::path> earlier = earlier_recording(path_, options.protect);
    if (!earlier.empty() && !options.replace) {
      throw BagError(path_ + ": a recording exists there already");
    }
    for (const fs::path& file : earlier) fs::remove(file);
    fs::create_directories(is_folder() ? fs::path(path_) : fs::absolute(path_).parent_path());
  }
  begin_file();
} catch (const fs::filesystem_error& error) {
  throw BagError(
      fmt::format("{}: cannot record there: {}", error.path1().string(), error.code().message()));
}

void Output::begin_file() {
  if (path_.empty()) {
    file_path_ = "a temporary file in TMPDIR";
    return in_file(file_path_, [&] { writer_.emplace(File::temporary(), "", options_); });
  }
  // A single file does not hold its name, so that its bytes do not depend on it.
  const std::string name =
      is_folder() ? fmt::format("{}{}.mcap", split_prefix(path_), files_.size()) : "bag.mcap";
  file_path_ = is_folder() ? (fs::path(path_) / name).string() : path_;
  File file = in_file(file_path_, [&] { return File::create(file_path_); });
  try {
    writer_.emplace(std::move(file), name, options_);
  } catch (const Damage& damage) {
    // With no header, the next recording would take it for someone else's.
    fs::remove(file_path_);
    throw BagError(file_path_ + ": " + damage.what());
  }
}

void Output::end_file() {
  in_file(file_path_, [&] { writer_->close(); });
  files_.push_back(writer_->summary());
}

void Output::write(const BagMessage& message) {
  const FileSummary& file = writer_->summary();
  const bool is_full = writer_->size() >= options_.split_size.value_or(UINT64_MAX);
  const bool is_over =
      options_.split_duration && message.time - file.start >= Duration(*options_.split_duration);
  if (file.count > 0 && (is_full || is_over)) {
    end_file();
    begin_file();
  }
  in_file(file_path_, [&] {
    writer_->write(message);
    if (!path_.empty()) writer_->flush();
  });
  const auto [index, is_new] = indexes_.try_emplace(message.topic, topics_.size());
  if (is_new) topics_.push_back(*message.topic);
  ++topics_[index->second].count;
}

void Output::close() {
  end_file();
  if (!is_folder()) return;
  const std::string path = fs::path(path_) / "metadata.yaml";
  const std::string information = "\n" + write_bag_information(files_, topics_);
  const std::string text =
      fmt::format("{}{}\n", metadata_start, replace_all(information, "\n", "\n  "));
  in_file(path, [&] { File::create(path).write(0, as_bytes(text)); });
}

std::string Output::flush_for_reading() {
  in_file(file_path_, [&] { writer_->flush(); });
  return path_.empty() ? writer_->file().alias() : path_;
}

}  // namespace bag

bool is_replaceable(const std::string& path, bool protect) try {
  bag::earlier_recording(path, protect);
  return true;
} catch (const BagError&) {
  return false;
}

}  // namespace rehearse
