#pragma once

#include <filesystem>
#include <fstream>
#include <sstream>

#include <rehearse/bag/recorder.hpp>

#include "targets.hpp"

namespace rehearse::fuzz {

/// Writes valid inputs to start from, in `folder`/cdr, /schema and /mcap.
inline void write_seeds(const std::filesystem::path& folder) {
  auto put = [&, count = 0](const char* target, const std::string& bytes) mutable {
    std::filesystem::create_directories(folder / target);
    std::ofstream(folder / target / ("seed" + std::to_string(++count)), std::ios::binary) << bytes;
  };
  for (size_t i = 0; i < cdr_types().size(); ++i) {
    const MessageType& type = *cdr_types()[i];
    const std::vector<uint8_t> bytes = serialize({type, type.create()});
    const std::string payload(bytes.begin(), bytes.end());
    put("cdr", static_cast<char>(i) + payload);
    put("schema", write_schema(type) + '\0' + payload);
  }
  put("schema",
      "p/srv/S_Event e # c\nint8 K=1\n====\nMSG: p/srv/S\nstring<=3[2] a 'x'\n---\ntime[<=2] b");
  put("schema",
      R"(module p { module msg { typedef double d3[3]; const long K = 1; struct B { d3 v; };
                   @verbatim (text="x") struct A { sequence<p::msg::B, 2> b; wstring<4> w, z; }; }; };)");

  for (const Compression compression : {Compression::None, Compression::Zstd, Compression::Lz4}) {
    const std::string path =
        folder / "mcap" / (std::to_string(static_cast<int>(compression)) + ".mcap");
    Recorder recorder(path, {.compression = compression});
    for (int i = 0; i < 4; ++i) {
      recorder.write(i % 2 == 0 ? "/a" : "/b", test_msgs::msg::WStrings(),
                     std::chrono::milliseconds(600 * i));
    }
    // The last chunk of an unfinished file has no checksum to stop a change.
    std::ostringstream unfinished;
    unfinished << std::ifstream(path, std::ios::binary).rdbuf();
    put("mcap", unfinished.str());
  }
}

}  // namespace rehearse::fuzz
