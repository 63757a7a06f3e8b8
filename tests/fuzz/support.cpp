#include <cstdlib>
#include <fstream>
#include <iostream>

#include "fuzz/targets.h"

namespace raymill::fuzz {
namespace {

class ScratchFolder {
  public:
    ScratchFolder() {
        std::string name = std::filesystem::temp_directory_path() / "raymill-fuzz-XXXXXX";
        require(mkdtemp(name.data()) != nullptr, "a scratch folder can be made");
        path_ = name;
    }
    ScratchFolder(const ScratchFolder&) = delete;
    ScratchFolder& operator=(const ScratchFolder&) = delete;
    ~ScratchFolder() {
        std::error_code ignored;
        std::filesystem::remove_all(path_, ignored);
    }

    const std::filesystem::path& path() const { return path_; }

  private:
    std::filesystem::path path_;
};

}  // namespace

const std::filesystem::path& scratch_folder() {
    static const ScratchFolder folder;
    return folder.path();
}

std::filesystem::path write_scratch(const std::filesystem::path& name, std::string_view bytes) {
    std::filesystem::path path = scratch_folder() / name;
    if (name.has_parent_path()) std::filesystem::create_directories(path.parent_path());
    // ext4 writes a file to the disk at once if it is truncated and filled again.
    std::filesystem::remove(path);
    std::ofstream file(path, std::ios::binary);
    require(file.write(bytes.data(), std::ssize(bytes)).flush().good(), "a file can be written");
    return path;
}

void require(bool holds, const char* property) {
    if (holds) return;
    std::cerr << "This does not hold: " << property << '\n';
    std::abort();
}

}  // namespace raymill::fuzz
