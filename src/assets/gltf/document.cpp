#include "assets/gltf/document.h"

#include <fmt/core.h>

#include "assets/gltf/compression.h"
#include "assets/scalar.h"
#include "base/error.h"
#include "base/failed_download.h"
#include "base/json.h"
#include "base/text.h"

namespace raymill::gltf {
namespace {

// Fewer zeros than this may be the padding of a buffer to a multiple of four bytes.
constexpr std::size_t kShortestZeroTail = 4;

struct Chunks {
    std::string_view json;
    std::optional<std::string_view> binary;
};

Chunks split_glb(std::string_view bytes) {
    const auto word_at = [&](std::size_t offset) -> std::size_t {
        if (offset + 4 > bytes.size()) throw InputError("is truncated within a GLB header");
        return read_unaligned<std::uint32_t>(bytes.data() + offset);
    };
    if (word_at(4) != 2) {
        throw InputError(fmt::format("is GLB version {}; only version 2 is supported", word_at(4)));
    }
    if (word_at(8) > bytes.size()) {
        throw InputError(fmt::format("is truncated: it has {} of the {} bytes that it declares",
                                     bytes.size(), word_at(8)));
    }
    bytes = bytes.substr(0, word_at(8));
    Chunks chunks;
    for (std::size_t offset = 12; offset + 8 <= bytes.size(); offset += 8 + word_at(offset)) {
        const std::string_view content = bytes.substr(offset + 8, word_at(offset));
        if (content.size() < word_at(offset)) throw InputError("is truncated within a GLB chunk");
        const std::string_view type = bytes.substr(offset + 4, 4);
        if (type == "JSON" && chunks.json.empty()) chunks.json = content;
        if (type.starts_with("BIN") && !chunks.binary) chunks.binary = content;
    }
    if (chunks.json.empty()) throw InputError("has no JSON chunk");
    return chunks;
}

std::string decode_base64(std::string_view text) {
    static constexpr auto kDigits = [] {
        constexpr std::string_view kAlphabet =
            "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
        std::array<int, 256> digits{};
        digits.fill(-1);
        for (std::size_t i = 0; i < kAlphabet.size(); ++i) {
            digits[static_cast<std::uint8_t>(kAlphabet[i])] = static_cast<int>(i);
        }
        return digits;
    }();
    std::string bytes;
    std::uint32_t bits = 0;
    int count = 0;
    for (const char c : text) {
        const int digit = kDigits[static_cast<std::uint8_t>(c)];
        if (digit < 0) {
            if (c == '=' || c == '\n' || c == '\r' || c == ' ') continue;
            throw InputError("data URI is not valid base64");
        }
        bits = bits << 6 | static_cast<std::uint32_t>(digit);
        count += 6;
        if (count >= 8) {
            count -= 8;
            bytes.push_back(static_cast<char>(bits >> count));
        }
    }
    return bytes;
}

// A percent sign that starts no escape stays as it is: some exporters do not encode at all.
std::string decode_percent(std::string_view text) {
    std::string plain;
    for (std::size_t i = 0; i < text.size(); ++i) {
        std::uint8_t byte = 0;
        const char* digits = text.data() + i + 1;
        if (text[i] == '%' && i + 2 < text.size() &&
            std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2) {
            plain.push_back(static_cast<char>(byte));
            i += 2;
        } else {
            plain.push_back(text[i]);
        }
    }
    return plain;
}

}  // namespace

Document::Document(std::string_view bytes, FileSet& files)
    : files_(files), bytes_read_(bytes.size()) {
    const Chunks chunks = bytes.starts_with("glTF") ? split_glb(bytes) : Chunks{bytes, {}};
    // Without a binary chunk, the zeros stand in place of the JSON's end or of that chunk's header.
    const bool ends_in_zeros = !chunks.binary && count_trailing_zeros(bytes) >= kShortestZeroTail;
    const auto not_gltf = [&] {
        return InputError("is not a glTF file: it starts with " + excerpt(chunks.json));
    };
    if (!trim(without_byte_order_mark(chunks.json)).starts_with('{')) throw not_gltf();
    try {
        json_ = std::make_shared<const Json>(parse_json(chunks.json, DuplicateKeys::keep_last));
    } catch (const InputError&) {
        if (ends_in_zeros) throw zero_bytes_error();
        throw;
    }
    if (!(*this)["asset"] && !(*this)["meshes"]) throw not_gltf();
    if (ends_in_zeros && (*this)["buffers"].size() > 0 && !(*this)["buffers"].at(0)["uri"])
        throw zero_bytes_error();
    binary_chunk_ = chunks.binary;
    if (binary_chunk_) note_zero_tail(0, *binary_chunk_, "");
    const Value version = (*this)["asset"]["version"];
    if (!version.text().starts_with('2')) {
        version.fail("is " + excerpt(version.text()) + "; only glTF 2 is supported");
    }
}

Value Document::follow(const Value& reference, const char* array) const {
    const Value entries = (*this)[array];
    return entries.at(reference.index_in(entries));
}

std::string_view Document::view(const Value& reference) {
    const Value view = follow(reference, "bufferViews");
    const Value packed = view.extension("EXT_meshopt_compression");
    if (!packed) return slice(view);
    if (!decoded_views_.contains(view.path()))
        decoded_views_.emplace(view.path(), decode_meshopt(packed, slice(packed)));
    return decoded_views_[view.path()];
}

std::string Document::read_uri(const std::string& uri) {
    if (!uri.starts_with("data:")) return files_.read(decode_percent(uri));
    const std::size_t comma = uri.find(',');
    if (comma == std::string::npos) throw InputError("data URI has no data");
    const std::string_view data = std::string_view(uri).substr(comma + 1);
    return uri.substr(0, comma).ends_with(";base64") ? decode_base64(data) : decode_percent(data);
}

std::string_view Document::buffer(const Value& reference) {
    const std::uint32_t index = reference.index_in((*this)["buffers"]);
    const Value uri = follow(reference, "buffers")["uri"];
    if (!uri && index == 0 && binary_chunk_) return *binary_chunk_;
    if (!buffers_.contains(index)) {
        const std::string text = uri.text();
        buffers_.emplace(index, in_context(uri.path(), [&] { return read_uri(text); }));
        bytes_read_ += buffers_[index].size();
        zero_tails_.erase(index);
        if (!text.starts_with("data:")) note_zero_tail(index, buffers_[index], text.substr(0, 200));
    }
    return buffers_[index];
}

void Document::note_zero_tail(std::uint32_t index, std::string_view bytes,
                              const std::string& file) {
    const std::size_t zeros = count_trailing_zeros(bytes);
    if (zeros >= kShortestZeroTail) zero_tails_[index] = {bytes.size() - zeros, file};
}

std::string_view Document::slice(const Value& range) {
    const std::string_view bytes = buffer(range["buffer"]);
    const std::uint64_t offset = range["byteOffset"].natural_or(0);
    const std::uint64_t size = range["byteLength"].natural();
    if (offset + size > bytes.size()) {
        range.fail(fmt::format("ends at byte {}, but its buffer has only {}: is it truncated?",
                               offset + size, bytes.size()));
    }
    return bytes.substr(offset, size);
}

}  // namespace raymill::gltf
