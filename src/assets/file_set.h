#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

namespace raymill {

// An asset's file and those that it refers to. Assets come from strangers, so a reference may not
// leave the folder tree of the main file.
class FileSet {
  public:
    explicit FileSet(std::filesystem::path main) : main_(std::move(main)) {}

    std::string read_main();

    // `reference` is relative to the main file. Throws an InputError that names it.
    std::string read(const std::string& reference);

    // Of all that was read, in order. With one file, it is that file's own hash.
    std::uint64_t hash() const { return hash_; }

  private:
    std::string read_and_hash(const std::filesystem::path& path);

    std::filesystem::path main_;
    std::uint64_t hash_ = 0;
};

}  // namespace raymill
