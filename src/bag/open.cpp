// Finds the files of a bag, and tells their kinds apart by their first bytes.

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <set>

#include <fmt/format.h>

#include "rehearse/bag/internal/compression.hpp"
#include "rehearse/bag/internal/mcap_format.hpp"
#include "rehearse/bag/internal/rosbag2_yaml.hpp"
#include "rehearse/bag/internal/stored_file.hpp"

namespace rehearse::bag {
namespace {

namespace fs = std::filesystem;

/// Up to `most` bytes from its start. Throws Damage for what stands in a file's place.
std::string read_start(const File& file, uint64_t most) {
  Buffer start;
  file.read(0, std::min(file.size(), most), start);
  if (as_text(start.bytes()).starts_with("version https://git-lfs")) {
    throw Damage("it is a Git LFS pointer, and not the file itself. Run `git lfs pull`.");
  }
  return std::string(as_text(start.bytes()));
}

StoredFile read_plain(File file, const std::string& path, const OnProgress& on_progress) {
  const std::string start = read_start(file, 32);
  if (start.starts_with(mcap_magic) || mcap_magic.starts_with(start)) {
    return read_mcap(std::move(file), on_progress);
  }
  if (start.starts_with("SQLite format 3")) return read_sqlite(file, path, on_progress);
  if (start.starts_with("#ROSBAG")) {
    throw Damage("it is a ROS 1 bag. Convert it first, for example with rosbags-convert.");
  }
  throw Damage("it is not a bag: it has the magic bytes of neither MCAP nor SQLite");
}

StoredFile open_file(const std::string& path, bool may_be_empty, const OnProgress& on_progress) {
  File file = File::open(path);
  const uint64_t size = file.size();
  if (size == 0 && !may_be_empty) throw Damage("the file is empty");
  StoredFile stored{{""}};
  if (is_zstd(as_bytes(read_start(file, 32)))) {
    File plain = File::temporary();
    const bool is_whole = decompress(file, plain, on_progress);
    stored = read_plain(std::move(plain), "", on_progress);
    stored.about.is_truncated = stored.about.is_truncated || !is_whole;
  } else {
    stored = read_plain(std::move(file), path, on_progress);
  }
  stored.about.path = path;
  stored.about.size = size;
  return stored;
}

/// "run.mcap" for "run_12.mcap.zstd". Empty for a name that is not of a bag's file.
std::string bag_of(fs::path name) {
  if (name.extension() == ".zstd") name = name.stem();
  const std::string extension = name.extension();
  const std::string stem = name.stem();
  if (stem.starts_with('.') ||
      (extension != ".mcap" && extension != ".db3" && extension != ".bag")) {
    return "";
  }
  const size_t last = stem.find_last_not_of("0123456789");
  return (last != std::string::npos && stem[last] == '_' ? stem.substr(0, last) : stem) + extension;
}

std::vector<std::string> find_file_names(const fs::path& folder) {
  std::vector<std::string> names;
  std::set<std::string> bags;
  std::error_code error;
  for (const fs::path& path : fs::directory_iterator(folder, error)) {
    const std::string bag = bag_of(path.filename());
    // Playing a compressed bag leaves both.
    if (bag.empty() || (path.extension() == ".zstd" && fs::exists(folder / path.stem()))) continue;
    bags.insert(bag);
    names.push_back(path.filename());
  }
  if (error) throw Damage("cannot open it: " + error.message());
  if (names.empty()) throw Damage("the folder has no metadata.yaml, .mcap or .db3 file");
  std::ranges::sort(names, [](const std::string& a, const std::string& b) {
    return strverscmp(a.c_str(), b.c_str()) < 0;
  });
  if (bags.size() > 1) {
    throw Damage(fmt::format("the folder holds several bags, such as {} and {}. Name one file.",
                             names.front(), names.back()));
  }
  const auto gap =
      std::ranges::adjacent_find(names, [](const std::string& a, const std::string& b) {
        const auto number = [](const std::string& name) {
          return std::strtoull(name.c_str() + (name.rfind('_') + 1), nullptr, 10);
        };
        return number(b) > number(a) + 1;
      });
  if (gap != names.end()) {
    throw Damage(fmt::format("a file of the bag is missing, between {} and {}", gap[0], gap[1]));
  }
  return names;
}

std::vector<std::string> list_files(const fs::path& folder) {
  const std::string metadata = folder / "metadata.yaml";
  if (std::error_code ignored; !fs::exists(metadata, ignored)) {
    return in_file(folder, [&] { return find_file_names(folder); });
  }
  return in_file(metadata, [&] {
    const File file = File::open(metadata);
    if (file.size() > (16 << 20)) throw Damage("it is longer than the limit of 16 MiB");
    std::vector<std::string> names = parse_file_names(read_start(file, file.size()));
    if (names.empty()) throw Damage("it lists no files");
    if (std::set(names.begin(), names.end()).size() < names.size()) {
      throw Damage("it lists a file twice");
    }
    return names;
  });
}

}  // namespace

std::vector<StoredFile> open_files(const std::string& path, const OnProgress& on_progress) {
  const bool is_metadata = fs::path(path).filename() == "metadata.yaml";
  if (std::error_code error; fs::path(path).is_relative() && !fs::exists(path, error) && !error) {
    throw BagError(fmt::format("{}: cannot open it: No such file or directory, in {}", path,
                               fs::current_path().string()));
  }
  std::vector<std::string> paths{path};
  if (std::error_code ignored; is_metadata || fs::is_directory(path, ignored)) {
    const fs::path folder = is_metadata ? fs::absolute(path).parent_path() : fs::path(path);
    paths = list_files(folder);
    for (std::string& name : paths) name = folder / name;
  }
  std::vector<StoredFile> files;
  const OnProgress on_part = [&](double part) {
    on_progress((static_cast<double>(files.size()) + part) / static_cast<double>(paths.size()));
  };
  for (const std::string& each : paths) {
    // A recorder that dies just after a split leaves an empty file.
    StoredFile file = in_file(each, [&] { return open_file(each, !files.empty(), on_part); });
    files.push_back(std::move(file));
  }
  return files;
}

}  // namespace rehearse::bag
