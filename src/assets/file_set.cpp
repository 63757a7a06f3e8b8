#include "assets/file_set.h"

#include "base/error.h"
#include "base/file.h"

namespace raymill {

std::string FileSet::read_main() { return read_and_hash(main_); }

std::string FileSet::read(const std::string& reference) {
    return in_context(reference, [&] {
        if (reference.find("://") != std::string::npos) {
            throw InputError("is a URL, and raymill fetches nothing");
        }
        const std::filesystem::path relative = std::filesystem::path(reference).lexically_normal();
        if (relative.empty() || relative.is_absolute() || *relative.begin() == "..") {
            throw InputError("lies outside the asset's folder");
        }
        return read_and_hash(main_.parent_path() / relative);
    });
}

std::string FileSet::read_and_hash(const std::filesystem::path& path) {
    std::string bytes = read_file(path);
    hash_ = hash_bytes(bytes, hash_);
    return bytes;
}

}  // namespace raymill
