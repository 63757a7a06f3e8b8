#include "support/files.h"

#include <cstdlib>
#include <fstream>

#include "base/file.h"

namespace raymill::test {
namespace fs = std::filesystem;

fs::path data_folder() {
    const char* folder = std::getenv("RAYMILL_TEST_DATA");
    return fs::absolute(folder != nullptr ? folder : "../shared");
}

Scratch::Scratch() {
    std::string pattern = (fs::temp_directory_path() / "raymill-test-XXXXXX").string();
    if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot create " + pattern);
    path_ = pattern;
}

Scratch::~Scratch() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
}

fs::path Scratch::write(const std::string& name, std::string_view content) const {
    fs::path path = path_ / name;
    fs::create_directories(path.parent_path());
    std::ofstream(path, std::ios::binary) << content;
    return path;
}

std::map<std::string, std::string> files_below(const fs::path& folder) {
    std::map<std::string, std::string> files;
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
        if (entry.is_regular_file())
            files[entry.path().lexically_relative(folder)] = read_file(entry);
    }
    return files;
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
    return text.replace(text.find(from), from.size(), to);
}

}  // namespace raymill::test
