#include "image/hdr.h"

#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "image/primaries.h"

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
    return line;
}

// Parses the numbers of a header line such as "EXPOSURE=2.5".
template <std::size_t Count>
std::array<double, Count> header_numbers(std::string_view line) {
    std::string_view words = line.substr(line.find('=') + 1);
    std::array<double, Count> numbers{};
    for (double& number : numbers) {
        number = parse_number<double>(take_word(words)).value_or(NAN);
        if (!std::isfinite(number)) {
            throw InputError("has the header line " + excerpt(trim(line)) + ", which needs " +
                             count_of(Count, "number"));
        }
    }
    return numbers;
}

struct HdrHeader {
    std::array<double, 3> gains = {1, 1, 1};  // the stored values are radiance times these
    Chromaticities primaries{};

    void multiply_gains(const std::array<double, 3>& factors, std::string_view line) {
        for (std::size_t c = 0; c < 3; ++c) {
            gains[c] *= factors[c];
            if (gains[c] > 1e-30 && gains[c] < 1e30) continue;
            throw InputError("has the header line " + excerpt(trim(line)) +
                             ", whose factor is not between 1e-30 and 1e30");
        }
    }
};

// Each program that scales a picture adds a line, so the factors multiply. An indented line is
// copied from the header of an input picture, and does not apply.
HdrHeader take_hdr_header(std::string_view& bytes) {
    HdrHeader header;
    for (auto line = take_header_line(bytes); !trim(line).empty(); line = take_header_line(bytes)) {
        if (trim(line).starts_with("FORMAT=") && trim(line) != "FORMAT=32-bit_rle_rgbe")
            throw InputError("has " + excerpt(trim(line)) + "; only RGBE is supported");
        if (line.starts_with("EXPOSURE=")) {
            const double exposure = header_numbers<1>(line)[0];
            header.multiply_gains({exposure, exposure, exposure}, line);
        }
        if (line.starts_with("COLORCORR=")) header.multiply_gains(header_numbers<3>(line), line);
        if (line.starts_with("PRIMARIES=")) header.primaries = header_numbers<8>(line);
    }
    return header;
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
    const HdrHeader header = take_hdr_header(bytes);
    const std::string_view size_line = trim(take_header_line(bytes));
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
    std::array<float, 3> inverse_gains{};
    for (std::size_t c = 0; c < 3; ++c) inverse_gains[c] = static_cast<float>(1 / header.gains[c]);
    std::vector<std::uint8_t> rgbe(std::size_t{4} * image.width);
    for (std::uint32_t y = 0; y < image.height; ++y) {
        read_row(bytes, rgbe);
        float* row = image.at(0, y_order == "-Y" ? y : image.height - 1 - y);
        for (std::size_t i = 0; i < rgbe.size(); i += 4) {
            const float scale = rgbe[i + 3] == 0 ? 0 : std::ldexp(1.0f, rgbe[i + 3] - 136);
            for (std::size_t c = 0; c < 3; ++c)
                row[i + c] = static_cast<float>(rgbe[i + c]) * scale * inverse_gains[c];
            row[i + 3] = 1;
        }
    }
    convert_to_rec709(image, header.primaries);
    return image;
}

}  // namespace raymill
