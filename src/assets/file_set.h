#pragma once

#include <map>
#include <optional>

#include "assets/asset.h"

namespace raymill {

// Reads an asset's main file and the files that it refers to. Assets are untrusted, so a reference
// may not leave the folder tree of the main file, by ".." or by a link.
class FileSet {
  public:
    FileSet(std::filesystem::path main, LoadOptions options)
        : main_(std::move(main)), options_(std::move(options)) {}

    const LoadOptions& options() const { return options_; }
    const std::filesystem::path& main() const { return main_; }

    std::string read_main();

    // `reference` is relative to the main file, and may have backslashes, Latin-1 or the wrong
    // case. One that leads nowhere is looked for by its file name, in the folders where exporters
    // and datasets keep textures. Throws an InputError that reads "<reference> is missing" or the
    // like.
    std::string read(const std::string& reference);

    // Returns true if two references lead to one file. Both must have been read.
    bool are_one_file(const std::string& first, const std::string& second);

    // Runs `read` if the options ask for materials. Its InputError becomes a MaterialError.
    template <class Read>
    void read_materials(const Read& read) const {
        try {
            if (options_.materials) read();
        } catch (const InputError& error) {
            throw MaterialError(error.what());
        }
    }

    // Reports that an optional part of the asset, such as a texture, cannot be read. This adds a
    // warning, or throws an InputError if the load is strict.
    void report_loss(const std::string& message, AssetContents& asset) const;

    // Returns the hash of all files read so far, in order. For a single file, that is the file's
    // own hash.
    std::uint64_t hash() const { return hash_; }

  private:
    std::filesystem::path locate(const std::string& reference);
    std::filesystem::path folder() const;
    std::optional<std::filesystem::path> find_ignoring_case(const std::filesystem::path& relative);
    bool is_allowed(const std::filesystem::path& path) const;
    std::string read_and_hash(const std::filesystem::path& path);

    std::filesystem::path main_;
    LoadOptions options_;
    std::uint64_t hash_ = 0;

    // For each folder that was searched, this maps its entries' lower-case names to their names.
    std::map<std::filesystem::path, std::map<std::string, std::string>> listings_;
};

}  // namespace raymill
