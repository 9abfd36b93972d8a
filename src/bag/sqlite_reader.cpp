#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <memory>

#include <fmt/format.h>
#include <sqlite3.h>

#include "rehearse/bag/internal/rosbag2_yaml.hpp"
#include "rehearse/bag/internal/stored_file.hpp"
#include "rehearse/kernel/text.hpp"

namespace rehearse::bag {
namespace {

using Database = std::shared_ptr<sqlite3>;

class Query {
 public:
  Query(const Database& database, const std::string& sql) : database_(database.get()) {
    check(sqlite3_prepare_v2(database_, sql.c_str(), -1, &statement_, nullptr));
  }
  Query(const Query&) = delete;
  Query& operator=(const Query&) = delete;
  ~Query() { sqlite3_finalize(statement_); }

  /// Moves to the next row, if there is one. In a file that `is_cut`, the rows end at a lost page.
  bool step(bool is_cut = false) {
    const int result = sqlite3_step(statement_);
    if (result == SQLITE_ROW) return true;
    if (result != SQLITE_DONE && (result != SQLITE_CORRUPT || !is_cut)) check(result);
    return false;
  }

  int64_t number(int column) { return sqlite3_column_int64(statement_, column); }

  Bytes bytes(int column) {
    const auto* data = static_cast<const uint8_t*>(sqlite3_column_blob(statement_, column));
    return {data, static_cast<size_t>(sqlite3_column_bytes(statement_, column))};
  }

  /// Empty if there is no such column.
  std::string text(std::string_view name) {
    for (int column = 0; column < sqlite3_column_count(statement_); ++column) {
      if (sqlite3_column_name(statement_, column) == name) {
        return std::string(as_text(bytes(column)));
      }
    }
    return "";
  }

 private:
  void check(int result) const {
    if (result == SQLITE_OK) return;
    throw Damage(
        fmt::format("it is corrupt, or no rosbag2 database: {}", sqlite3_errmsg(database_)));
  }

  sqlite3* database_;
  sqlite3_stmt* statement_ = nullptr;
};

Database connect(const std::string& path, const char* parameters, int mode) {
  const std::string escaped = replace_all(
      replace_all(replace_all(std::filesystem::absolute(path).string(), "%", "%25"), "?", "%3F"),
      "#", "%23");
  sqlite3* handle = nullptr;
  const int result =
      sqlite3_open_v2(fmt::format("file://{}?{}", escaped, parameters).c_str(), &handle,
                      mode | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, nullptr);
  Database database(handle, sqlite3_close_v2);
  if (result != SQLITE_OK) throw Damage(fmt::format("cannot open it: {}", sqlite3_errstr(result)));
  // A view could make a query run for ever.
  sqlite3_db_config(handle, SQLITE_DBCONFIG_ENABLE_VIEW, 0, nullptr);
  // It makes SQLite read a file that is shorter than its header says.
  sqlite3_db_config(handle, SQLITE_DBCONFIG_WRITABLE_SCHEMA, 1, nullptr);
  Query(database, "PRAGMA locking_mode = EXCLUSIVE").step();
  Query(database, "PRAGMA cache_size = 32").step();
  return database;
}

struct Pages {
  /// The bytes in whole pages. SQLite would fill up a part of one with zeros.
  uint64_t whole_size;
  bool is_cut;
};

Pages count_pages(const File& file) {
  if (file.size() < 512) return {0, true};
  Buffer header;
  file.read(0, 32, header);
  const auto number_at = [&](size_t offset, size_t size) {
    uint64_t number = 0;
    for (const uint8_t byte : header.bytes().subspan(offset, size)) number = (number << 8) | byte;
    return number;
  };
  const uint64_t page_size = number_at(16, 2) < 512 ? 65536 : number_at(16, 2);
  const uint64_t whole_size = file.size() / page_size * page_size;
  // A writer that dies in a transaction leaves more pages than the header counts.
  return {whole_size, file.size() != number_at(28, 4) * page_size};
}

/// SQLite needs a name, and writes beside a file to take in its log. The copy lasts while it is
/// open.
Database connect_to_copy(const File& file, uint64_t size, const std::string& log,
                         const OnProgress& on_progress) {
  std::string name = environment("TMPDIR").value_or("/tmp") + "/rehearse-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    throw Damage(fmt::format("cannot make the folder {}: {}", name, std::strerror(errno)));
  }
  const std::unique_ptr<std::string, void (*)(std::string*)> folder(&name, [](std::string* path) {
    std::error_code ignored;
    std::filesystem::remove_all(*path, ignored);
  });
  const auto copy = [&](const File& from, uint64_t bytes, const std::string& path) {
    const File to = File::create(path);
    from.for_each_piece(bytes, [&](Bytes piece) { to.write(to.size(), piece); }, on_progress);
  };
  copy(file, size, name + "/bag");
  if (log.empty()) return connect(name + "/bag", "immutable=1", SQLITE_OPEN_READONLY);
  const File log_file = File::open(log);
  copy(log_file, log_file.size(), name + "/bag-wal");
  Database database = connect(name + "/bag", "", SQLITE_OPEN_READWRITE);
  Query(database, "SELECT 1 FROM sqlite_master").step();
  return database;
}

/// Indexes in the file's topics, by their ids.
using TopicIds = std::map<int64_t, uint32_t>;

uint32_t topic_with_id(const TopicIds& ids, int64_t id) {
  const auto found = ids.find(id);
  if (found != ids.end()) return found->second;
  throw Damage(fmt::format("a message is on topic {}, which the file does not define", id));
}

TopicIds read_topics(const Database& database, StoredFile& stored) {
  const bool is_cut = stored.about.is_truncated;
  std::map<std::string, std::pair<std::string, std::string>> schemas;
  if (Query(database, "SELECT 1 FROM sqlite_master WHERE name = 'message_definitions'").step()) {
    for (Query row(database, "SELECT * FROM message_definitions"); row.step(is_cut);) {
      schemas[row.text("topic_type")] = {row.text("encoding"),
                                         row.text("encoded_message_definition")};
    }
  }
  TopicIds ids;
  for (Query row(database, "SELECT id, * FROM topics ORDER BY id"); row.step(is_cut);) {
    ids[row.number(0)] = stored.topics.size();
    std::string type = row.text("type");
    // The events of a service have their schema under the service's type.
    if (!schemas.contains(type) && type.ends_with("_Event")) type.erase(type.rfind('_'));
    const auto& [encoding, schema] = schemas[type];
    stored.topics.push_back({row.text("name"), row.text("type"), row.text("serialization_format"),
                             encoding, schema, parse_offers(row.text("offered_qos_profiles"))});
  }
  return ids;
}

void load_rows(const Database& database, const TopicIds& ids, int64_t first, size_t count,
               Block& block) {
  block.data.resize(0);
  for (Query row(database, fmt::format("SELECT topic_id, timestamp, data FROM messages WHERE rowid "
                                       ">= {} ORDER BY rowid LIMIT {}",
                                       first, count));
       row.step();) {
    const Duration time(row.number(1));
    const Bytes data = row.bytes(2);
    block.entries.push_back({time, time, 0, topic_with_id(ids, row.number(0)),
                             static_cast<uint32_t>(block.data.size()),
                             static_cast<uint32_t>(data.size())});
    block.data.append(data);
  }
}

void read_messages(const Database& database, StoredFile& stored, uint64_t size,
                   const OnProgress& on_progress) {
  const auto ids = std::make_shared<const TopicIds>(read_topics(database, stored));
  const bool is_cut = stored.about.is_truncated;
  // Only reading a message shows that all of its pages are there.
  Query row(database, fmt::format("SELECT rowid, topic_id, timestamp, length(data){} FROM messages "
                                  "ORDER BY rowid",
                                  is_cut ? ", data" : ""));
  uint64_t done = 0;
  for (bool has_row = row.step(is_cut); has_row;) {
    on_progress(std::min(static_cast<double>(done) / static_cast<double>(size), 1.0));
    Segment& segment = stored.segments.emplace_back();
    const int64_t first = row.number(0);
    size_t count = 0;
    for (const uint64_t end = done + segment_size; has_row && done < end;
         has_row = row.step(is_cut)) {
      const uint32_t topic = topic_with_id(*ids, row.number(1));
      if (row.number(2) < 0) throw Damage("a message has an impossible time, before 1970");
      segment.start = std::min(segment.start, Duration(row.number(2)));
      segment.end = std::max(segment.end, Duration(row.number(2)));
      if (std::ranges::count(segment.topics, topic) == 0) segment.topics.push_back(topic);
      ++stored.topics[topic].count;
      ++count;
      done += row.number(3) + sizeof(Block::Entry);
    }
    segment.load = [=](Block& block) { load_rows(database, *ids, first, count, block); };
  }
}

}  // namespace

StoredFile read_sqlite(const File& file, const std::string& path, const OnProgress& on_progress) {
  // A recorder that dies can leave its last messages in a write-ahead log.
  std::error_code no_log;
  const bool has_log =
      !path.empty() && std::filesystem::file_size(path + "-wal", no_log) > 0 && !no_log;
  const Pages pages = count_pages(file);
  StoredFile stored{{.path = "", .storage = "sqlite3", .is_truncated = pages.is_cut || has_log}};
  if (pages.whole_size == 0) return stored;
  const Database database =
      path.empty() || has_log || pages.whole_size < file.size()
          ? connect_to_copy(file, pages.whole_size, has_log ? path + "-wal" : "", on_progress)
          : connect(path, "immutable=1", SQLITE_OPEN_READONLY);
  read_messages(database, stored, file.size(), on_progress);
  return stored;
}

}  // namespace rehearse::bag
