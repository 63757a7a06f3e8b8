// A frame may have dozens of masks, each nearly empty. A compressor would visit every pixel of
// each, so the runs are written straight as matches in deflate's fixed codes (RFC 1951,
// section 3.2.6).
#include <libdeflate.h>

#include <algorithm>
#include <bit>

#include "image/mask.h"

namespace raymill {
namespace {

void append_big_endian(std::string& bytes, std::uint32_t value) {
    for (int shift = 24; shift >= 0; shift -= 8) bytes.push_back(static_cast<char>(value >> shift));
}

void append_png_chunk(std::string& file, const std::string& type_and_data) {
    append_big_endian(file, static_cast<std::uint32_t>(type_and_data.size() - 4));
    file += type_and_data;
    append_big_endian(file, libdeflate_crc32(0, type_and_data.data(), type_and_data.size()));
}

// Writes a zlib stream of bytes that are 0 or 255.
class RunDeflater {
  public:
    RunDeflater() { put_bits(0b011, 3); }  // This is the last block, and it has fixed codes.

    void add(bool is_set, std::uint64_t count) {
        if (count > 0 && is_set != is_set_) end_run();
        count_ += count;
    }

    std::string finish() && {
        end_run();
        put_bits(0, 7 + 7);  // The block ends, and the last byte is filled.
        append_big_endian(bytes_, static_cast<std::uint32_t>(adler_high_ << 16 | adler_low_));
        return std::move(bytes_);
    }

  private:
    void put_bits(std::uint32_t bits, std::uint32_t count) {
        pending_ |= bits << pending_count_;
        for (pending_count_ += count; pending_count_ >= 8; pending_count_ -= 8, pending_ >>= 8)
            bytes_.push_back(static_cast<char>(pending_));
    }

    // Huffman codes go in with their highest bit first.
    void put_code(std::uint32_t code, std::uint32_t count) {
        std::uint32_t reversed = 0;
        for (std::uint32_t i = 0; i < count; ++i) reversed = reversed << 1 | (code >> i & 1);
        put_bits(reversed, count);
    }

    // Repeats the last byte from 3 to 258 times.
    void put_match(std::uint32_t length) {
        const std::uint32_t rest = length - 3;
        const std::uint32_t extra =
            rest < 8 || rest == 255 ? 0 : static_cast<std::uint32_t>(std::bit_width(rest)) - 3;
        const std::uint32_t symbol = rest == 255 ? 285 : 257 + 4 * extra + (rest >> extra);
        put_code(symbol < 280 ? symbol - 256 : symbol - 280 + 0xc0, symbol < 280 ? 7 : 8);
        put_bits(rest & ((1u << extra) - 1), extra + 5);  // The distance 1 has the code 00000.
    }

    void end_run() {
        constexpr std::uint64_t kAdlerPrime = 65521;
        const std::uint64_t value = is_set_ ? 255 : 0;
        const std::uint64_t ramp = count_ * (count_ + 1) / 2 % kAdlerPrime;
        adler_high_ = (adler_high_ + count_ * adler_low_ + ramp * value) % kAdlerPrime;
        adler_low_ = (adler_low_ + count_ * value) % kAdlerPrime;
        for (bool is_first = true; count_ > 0; is_first = false) {
            const std::uint64_t length =
                is_first || count_ < 3 ? 1 : std::min<std::uint64_t>(count_, 258);
            if (length == 1) put_code(is_set_ ? 0x1ff : 0x30, is_set_ ? 9 : 8);
            if (length > 1) put_match(static_cast<std::uint32_t>(length));
            count_ -= length;
        }
        is_set_ = !is_set_;
    }

    std::string bytes_ = "\x78\x01";
    std::uint32_t pending_ = 0, pending_count_ = 0;
    std::uint64_t adler_low_ = 1, adler_high_ = 0;
    bool is_set_ = false;
    std::uint64_t count_ = 0;  // of the run that is not written yet
};

}  // namespace

std::string encode_png(const Mask& mask) {
    const std::uint64_t stride = mask.image_width + 1;  // Each row starts with its filter, 0.
    RunDeflater runs;
    runs.add(false, mask.top * stride);
    const std::uint8_t* flag = mask.flags.data();
    for (std::uint32_t row = 0; row < mask.height; ++row) {
        runs.add(false, 1 + mask.left);
        for (std::uint32_t i = 0; i < mask.width; ++i) runs.add(*flag++ != 0, 1);
        runs.add(false, mask.image_width - mask.left - mask.width);
    }
    runs.add(false, (mask.image_height - mask.top - mask.height) * stride);

    std::string header = "IHDR";
    append_big_endian(header, mask.image_width);
    append_big_endian(header, mask.image_height);
    header.append({8, 0, 0, 0, 0});
    std::string file = "\x89PNG\r\n\x1a\n";
    append_png_chunk(file, header);
    append_png_chunk(file, "IDAT" + std::move(runs).finish());
    append_png_chunk(file, "IEND");
    return file;
}

}  // namespace raymill
