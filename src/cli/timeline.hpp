#pragma once

// What the page of `rehearse report` shows. page/data.js reads the JSON of it.

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "rehearse/bag/bag.hpp"

namespace rehearse::cli {

/// Gives each value a number, so that the page has it once.
template <class T>
class Table {
 public:
  uint32_t index_of(const T& value) {
    const auto [entry, is_new] = indexes_.try_emplace(value, values_.size());
    if (is_new) values_.push_back(value);
    return entry->second;
  }

  [[nodiscard]] const std::vector<T>& values() const { return values_; }

 private:
  std::map<T, uint32_t> indexes_;
  std::vector<T> values_;
};

struct Timeline {
  struct Item {
    Duration time;
    /// Indexes in `words`.
    uint32_t kind;
    uint32_t name;
    uint32_t lane;
    /// An index in `audiences`: the lanes that it has arrows to.
    uint32_t audience;
    uint32_t seq;

    /// For a delivery that is late or lost, where its arrow begins.
    struct Source {
      uint32_t lane;
      Duration time;
      /// The last item before it was sent, or -1.
      int64_t after;
    };
    std::optional<Source> source = {};
  };

  /// The recording's, with "title".
  std::map<std::string, std::string> notes;
  Table<std::string> words;
  Table<std::string> lanes;
  Table<std::vector<uint32_t>> audiences;
  std::vector<Item> items;
  /// A line of JSON for each item.
  std::string payloads;
};

/// A bag that no scenario recorded gets a lane for each topic. The window counts from the start of
/// the scenario or the bag. Throws BagError if there is more than a page can hold.
Timeline read_timeline(const Bag& bag, const std::vector<std::string>& topics, Duration from,
                       Duration to);

}  // namespace rehearse::cli
