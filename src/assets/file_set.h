#pragma once

#include <optional>

#include "assets/asset.h"

namespace raymill {

// An asset's file and those that it refers to. Assets come from strangers, so a reference may not
// leave the folder tree of the main file, by ".." or by a link.
class FileSet {
  public:
    FileSet(std::filesystem::path main, LoadOptions options)
        : main_(std::move(main)), options_(std::move(options)) {}

    const LoadOptions& options() const { return options_; }
    const std::filesystem::path& main() const { return main_; }

    std::string read_main();

    // `reference` is relative to the main file, and may have backslashes, Latin-1 or the wrong
    // case. A path from the author's own disk is looked for by its file name. Throws an InputError
    // that reads "<reference> is missing" or the like.
    std::string read(const std::string& reference);

    // For something that the asset can do without: a warning, or when strict an InputError.
    void report_loss(const std::string& message, AssetContents& asset) const;

    // Of all that was read, in order. With one file, it is that file's own hash.
    std::uint64_t hash() const { return hash_; }

  private:
    std::filesystem::path folder() const;
    bool is_allowed(const std::filesystem::path& path) const;
    std::string read_and_hash(const std::filesystem::path& path);

    std::filesystem::path main_;
    LoadOptions options_;
    std::uint64_t hash_ = 0;
};

}  // namespace raymill
