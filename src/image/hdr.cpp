#include "image/hdr.h"

#include <cmath>

#include "base/error.h"
#include "base/text.h"

namespace raymill {
namespace {

constexpr const char* kTruncated = "is truncated: some of its pixels are missing";

std::uint8_t take_byte(std::string_view& bytes) {
    if (bytes.empty()) throw InputError(kTruncated);
    const auto byte = static_cast<std::uint8_t>(bytes.front());
    bytes.remove_prefix(1);
    return byte;
}

// Only LF ends a header line: the first byte of the pixels may be a CR.
std::string_view take_header_line(std::string_view& bytes) {
    const std::size_t end = bytes.find('\n');
    if (end == std::string_view::npos) throw InputError("is truncated within its header");
    const std::string_view line = bytes.substr(0, end);
    bytes.remove_prefix(end + 1);
    return trim(line);
}

void read_row(std::string_view& bytes, std::vector<std::uint8_t>& rgbe) {
    const std::size_t width = rgbe.size() / 4;
    const std::string marker = {2, 2, static_cast<char>(width >> 8), static_cast<char>(width)};
    if (width < 8 || !bytes.starts_with(marker)) {
        for (std::uint8_t& byte : rgbe) byte = take_byte(bytes);
        return;
    }
    bytes.remove_prefix(marker.size());
    for (std::size_t channel = 0; channel < 4; ++channel) {
        for (std::size_t x = 0; x < width;) {
            const std::size_t code = take_byte(bytes);
            const bool run = code > 128;
            const std::size_t end = x + (run ? code - 128 : code);
            if (end == x || end > width) throw InputError("has a damaged run of pixels");
            const std::uint8_t repeated = run ? take_byte(bytes) : 0;
            for (; x < end; ++x) rgbe[4 * x + channel] = run ? repeated : take_byte(bytes);
        }
    }
}

}  // namespace

bool is_hdr(std::string_view bytes) { return bytes.starts_with("#?"); }

FloatImage decode_hdr(std::string_view bytes) {
    for (auto line = take_header_line(bytes); !line.empty(); line = take_header_line(bytes)) {
        if (line.starts_with("FORMAT=") && line != "FORMAT=32-bit_rle_rgbe") {
            throw InputError("has " + excerpt(line) + "; only RGBE is supported");
        }
    }
    const std::string_view size_line = take_header_line(bytes);
    std::string_view words = size_line;
    const std::string_view y_order = take_word(words);
    const auto height = parse_number<std::int64_t>(take_word(words));
    const std::string_view x_order = take_word(words);
    const auto width = parse_number<std::int64_t>(take_word(words));
    if (!height || !width || (y_order != "-Y" && y_order != "+Y") || x_order != "+X") {
        throw InputError("has the size line " + excerpt(size_line) +
                         "; expected \"-Y 512 +X 1024\"");
    }
    check_image_size(*width, *height);
    // The longest runs take 8 bytes for 127 pixels.
    if (*width * *height / 16 > std::ssize(bytes)) throw InputError(kTruncated);

    FloatImage image(static_cast<std::uint32_t>(*width), static_cast<std::uint32_t>(*height));
    std::vector<std::uint8_t> rgbe(std::size_t{4} * image.width);
    for (std::uint32_t y = 0; y < image.height; ++y) {
        read_row(bytes, rgbe);
        float* row = image.at(0, y_order == "-Y" ? y : image.height - 1 - y);
        for (std::size_t i = 0; i < rgbe.size(); i += 4) {
            const float scale = rgbe[i + 3] == 0 ? 0 : std::ldexp(1.0f, rgbe[i + 3] - 136);
            for (std::size_t c = i; c < i + 3; ++c) row[c] = static_cast<float>(rgbe[c]) * scale;
            row[i + 3] = 1;
        }
    }
    return image;
}

}  // namespace raymill
