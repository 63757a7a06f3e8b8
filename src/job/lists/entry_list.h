#pragma once

#include <nlohmann/json_fwd.hpp>

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace raymill {

// The entries of an `each` or a `choice`. There may be millions, so they stay one block of text
// with a line for each, which is also how a dataset keeps them.
class EntryList {
  public:
    enum class Form { paths, json };

    // Each line ends in a line feed, and was made by one of the two functions below.
    EntryList(Form form, std::string lines);

    static void append_path(std::string& lines, std::string_view path);

    // Equal values give equal lines, however they were written.
    static void append_json(std::string& lines, nlohmann::json value);

    Form form() const { return form_; }
    const std::string& lines() const { return lines_; }
    std::size_t size() const { return starts_.size() - 1; }

    nlohmann::json value(std::size_t index) const;

    // What randomness depends on: a string itself, or else the JSON text of the value.
    std::string key(std::size_t index) const;

    // Of the keys, in their order.
    std::uint64_t hash() const;

  private:
    std::string_view line(std::size_t index) const;

    Form form_;
    std::string lines_;
    std::vector<std::size_t> starts_;
};

struct FileList {
    std::string
        source;  // the absolute pattern or list file; a kept list without one always applies
    std::shared_ptr<const EntryList> entries;
    bool was_kept = false;
};

using FileLists = std::map<std::string, FileList>;  // by parameter

}  // namespace raymill
