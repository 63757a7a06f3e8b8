#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string_view>

#include "assets/file_set.h"
#include "assets/gltf/value.h"

namespace raymill::gltf {

// A glTF file's JSON and the bytes behind it. Buffers are read when first needed.
class Document {
  public:
    // `bytes` and `files` must outlive the document.
    Document(std::string_view bytes, FileSet& files);

    Value operator[](const char* key) const { return Value(json_.get())[key]; }

    // Returns the entry of the top-level `array` whose index `reference` holds.
    Value follow(const Value& reference, const char* array) const;

    // Returns the bytes of the buffer view whose index `reference` holds, decompressed.
    std::string_view view(const Value& reference);

    // Returns the content of a data URI, or of the file that a relative, percent-encoded URI names.
    std::string read_uri(const std::string& uri);

    // Returns the size of the main file plus that of the buffers read so far.
    std::uint64_t bytes_read() const { return bytes_read_; }

    // The zero bytes at the end of a buffer that lies in a binary file.
    struct ZeroTail {
        std::uint64_t start = 0;  // the offset in the buffer
        std::string file;         // empty for a GLB file's own buffer
    };

    // Returns the tails of the buffers read so far, by index. Mere padding is not listed.
    const std::map<std::uint32_t, ZeroTail>& zero_tails() const { return zero_tails_; }

  private:
    void note_zero_tail(std::uint32_t index, std::string_view bytes, const std::string& file);
    std::string_view buffer(const Value& reference);
    std::string_view slice(const Value& range);

    std::shared_ptr<const nlohmann::json> json_;
    std::optional<std::string_view> binary_chunk_;
    FileSet& files_;
    std::uint64_t bytes_read_;
    std::map<std::uint32_t, std::string> buffers_;
    std::map<std::uint32_t, ZeroTail> zero_tails_;
    std::map<std::string, std::string> decoded_views_;  // indexed by the view's JSON path
};

}  // namespace raymill::gltf
