#pragma once

#include "support/files.h"

namespace raymill::test {

// A GLB file of these two chunks.
inline std::string make_glb(std::string json, std::string binary) {
    json.resize((json.size() + 3) / 4 * 4, ' ');
    binary.resize((binary.size() + 3) / 4 * 4);
    const auto size = [](const std::string& bytes, std::size_t more = 0) {
        return bytes_of({static_cast<std::uint32_t>(bytes.size() + more)});
    };
    const std::string chunks =
        size(json) + "JSON" + json + size(binary) + std::string("BIN\0", 4) + binary;
    return "glTF" + bytes_of({2u}) + size(chunks, 12) + chunks;
}

}  // namespace raymill::test
