#include "image/png_read.h"

#include <libdeflate.h>
#include <spng.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <optional>
#include <string>

#include "base/error.h"
#include "base/failed_download.h"
#include "image/claimed_size.h"
#include "image/png_unfilter.h"

namespace raymill {
namespace {

constexpr std::uint32_t kOpaqueAlpha = 0xff000000u;
constexpr std::size_t kSignatureBytes = 8;

void check_spng(int error) {
    if (error != 0)
        throw InputError(std::string("is not a readable PNG image: ") + spng_strerror(error));
}

// A libspng decoder that has read the IHDR chunk, and has found the size in it plausible.
struct PngDecoder {
    explicit PngDecoder(std::string_view bytes) {
        constexpr std::int64_t kGreatestDeflateRatio = 1032;
        check_spng(spng_set_png_buffer(context.get(), bytes.data(), bytes.size()));
        check_spng(spng_set_chunk_limits(context.get(), 64 << 20, 128 << 20));
        check_spng(spng_get_ihdr(context.get(), &ihdr));
        check_size_fits_file(ihdr.width, ihdr.height, bytes,
                             kGreatestDeflateRatio * 8 / ihdr.bit_depth);
    }

    std::unique_ptr<spng_ctx, void (*)(spng_ctx*)> context{spng_ctx_new(0), spng_ctx_free};
    spng_ihdr ihdr{};
};

template <class Value>
Image<Value> decode_with_spng(std::string_view bytes, spng_format format) {
    const PngDecoder decoder(bytes);
    Image<Value> image(decoder.ihdr.width, decoder.ihdr.height);
    check_spng(spng_decode_image(decoder.context.get(), image.values.data(),
                                 image.values.size() * sizeof(Value), format, SPNG_DECODE_TRNS));
    return image;
}

struct PngHeader {
    std::uint32_t width = 0;
    std::uint32_t height = 0;
    std::uint8_t color_type = 0;
    std::array<std::uint32_t, 256> palette{};  // RGBA, with red in the lowest byte

    std::size_t pixel_bytes() const {
        if (color_type == SPNG_COLOR_TYPE_TRUECOLOR_ALPHA) return 4;
        if (color_type == SPNG_COLOR_TYPE_TRUECOLOR) return 3;
        return color_type == SPNG_COLOR_TYPE_GRAYSCALE_ALPHA ? 2 : 1;
    }
};

// libspng reads and checks every chunk that comes before the image data.
std::optional<PngHeader> read_common_header(std::string_view bytes) {
    const auto [context, ihdr] = PngDecoder(bytes);
    if (ihdr.bit_depth != 8 || ihdr.interlace_method != SPNG_INTERLACE_NONE) return std::nullopt;
    PngHeader header{ihdr.width, ihdr.height, ihdr.color_type};

    spng_trns trns{};
    const int trns_error = spng_get_trns(context.get(), &trns);
    if (trns_error != 0 && trns_error != SPNG_ECHUNKAVAIL) return std::nullopt;
    if (ihdr.color_type != SPNG_COLOR_TYPE_INDEXED)
        return trns_error == 0 ? std::nullopt : std::optional(header);

    spng_plte plte{};
    if (spng_get_plte(context.get(), &plte) != 0) return std::nullopt;
    for (std::size_t i = 0; i < header.palette.size(); ++i) {
        const spng_plte_entry& entry = plte.entries[i];
        const std::uint8_t alpha = i < trns.n_type3_entries ? trns.type3_alpha[i] : 255;
        const std::array rgba = {entry.red, entry.green, entry.blue, alpha};
        std::memcpy(&header.palette[i], rgba.data(), rgba.size());
    }
    return header;
}

std::uint32_t big_endian_word(std::string_view bytes) {
    std::uint32_t word = 0;
    for (const char byte : bytes.substr(0, 4)) word = word << 8 | static_cast<std::uint8_t>(byte);
    return word;
}

// libspng stops once it has all the pixels, before it reaches a checksum, and zeros inflate to
// pixels. So this refuses a file whose zero tail starts before the end of the compressed pixels.
void refuse_zeroed_image_data(std::string_view bytes) {
    constexpr std::size_t kChecksumBytes = 8;  // zlib's Adler-32, and the chunk's CRC
    const std::size_t zeros = count_trailing_zeros(bytes);
    if (zeros <= kChecksumBytes) return;
    const std::size_t tail = bytes.size() - zeros;
    bool has_image_data = false;
    for (std::size_t start = kSignatureBytes; start + 8 <= tail;) {
        const bool is_image_data = bytes.substr(start + 4, 4) == "IDAT";
        has_image_data = has_image_data || is_image_data;
        start += std::size_t{12} + big_endian_word(bytes.substr(start));
        if (is_image_data && tail + kChecksumBytes < start) throw zero_bytes_error();
    }
    if (!has_image_data) throw zero_bytes_error();
}

struct PngChunk {
    std::string_view type, content;
};

// Returns the chunks up to the end of the first run of IDAT chunks. Returns none if one of them is
// truncated or has a wrong CRC.
std::vector<PngChunk> find_leading_chunks(std::string_view bytes) {
    constexpr std::size_t kFrameBytes = 12;  // a chunk's length, type and CRC
    std::vector<PngChunk> chunks;
    for (bytes.remove_prefix(std::min(kSignatureBytes, bytes.size()));
         bytes.size() >= kFrameBytes;) {
        const std::size_t size = big_endian_word(bytes);
        const std::string_view type = bytes.substr(4, 4);
        if (type != "IDAT" && !chunks.empty() && chunks.back().type == "IDAT") break;
        if (size > std::min<std::size_t>(bytes.size() - kFrameBytes, INT32_MAX) ||
            libdeflate_crc32(0, &bytes[4], 4 + size) != big_endian_word(bytes.substr(8 + size))) {
            return {};
        }
        chunks.push_back({type, bytes.substr(8, size)});
        bytes.remove_prefix(kFrameBytes + size);
    }
    return chunks;
}

std::vector<std::string_view> find_image_data(std::string_view bytes) {
    std::vector<std::string_view> parts;
    for (const PngChunk& chunk : find_leading_chunks(bytes)) {
        if (chunk.type == "IDAT") parts.push_back(chunk.content);
    }
    return parts;
}

void append_png_chunk(std::string& file, std::string_view type, std::string_view content) {
    const auto append_word = [&](std::size_t word) {
        for (const int shift : {24, 16, 8, 0}) file.push_back(static_cast<char>(word >> shift));
    };
    append_word(content.size());
    file.append(type).append(content);
    const std::size_t checked = type.size() + content.size();
    append_word(libdeflate_crc32(0, &file[file.size() - checked], checked));
}

// libspng refuses some files that other programs read: those with very much metadata, or with more
// palette entries than a pixel can name. This returns the file without that excess, or nothing if
// the file is damaged or has no excess.
std::optional<std::string> without_excess(std::string_view bytes) {
    const std::vector<PngChunk> chunks = find_leading_chunks(bytes);
    if (chunks.empty() || chunks.back().type != "IDAT") return std::nullopt;
    const spng_ihdr ihdr = PngDecoder(bytes).ihdr;
    const bool is_indexed = ihdr.color_type == SPNG_COLOR_TYPE_INDEXED;
    std::size_t entries = is_indexed ? std::size_t{1} << ihdr.bit_depth : 0;
    std::string file(bytes.substr(0, kSignatureBytes));
    bool has_excess = false;
    for (const auto& [type, content] : chunks) {
        std::size_t size = content.size();
        const bool is_ancillary = (type[0] & 0x20) != 0;
        if (type == "PLTE") {
            entries = std::min(entries, size / 3);
            size = 3 * entries;
        } else if (is_ancillary) {
            size = type != "tRNS" ? 0 : (is_indexed ? std::min(size, entries) : size);
        }
        has_excess = has_excess || size < content.size();
        if (size > 0) append_png_chunk(file, type, content.substr(0, size));
    }
    append_png_chunk(file, "IEND", "");
    return has_excess ? std::optional(std::move(file)) : std::nullopt;
}

// Returns false unless the parts form a zlib stream that fills `out` exactly.
bool inflate_image_data(const std::vector<std::string_view>& parts, std::span<std::uint8_t> out) {
    std::string joined;  // libdeflate needs its input in one piece
    if (parts.size() > 1) {
        joined.reserve(static_cast<std::size_t>(parts.back().end() - parts.front().begin()));
        prefer_huge_pages(joined.data(), joined.capacity());
        for (const std::string_view part : parts) joined += part;
    }
    const std::string_view stream = parts.size() > 1 ? joined : parts.front();
    const std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)> decompressor(
        libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
    if (!decompressor) throw std::bad_alloc();
    return libdeflate_zlib_decompress(decompressor.get(), stream.data(), stream.size(), out.data(),
                                      out.size(), nullptr) == LIBDEFLATE_SUCCESS;
}

void expand_to_rgba(const PngHeader& header, std::span<const std::uint32_t> row,
                    std::uint8_t* out) {
    const auto convert = [row, out](const auto& to_rgba) {
        for (std::size_t x = 0; x < row.size(); ++x) {
            const std::uint32_t rgba = to_rgba(row[x]);
            std::memcpy(out + 4 * x, &rgba, 4);
        }
    };
    const auto grey = [](std::uint32_t pixel) { return (pixel & 0xffu) * 0x010101u; };
    switch (static_cast<spng_color_type>(header.color_type)) {
        case SPNG_COLOR_TYPE_GRAYSCALE:
            return convert([&](std::uint32_t pixel) { return grey(pixel) | kOpaqueAlpha; });
        case SPNG_COLOR_TYPE_GRAYSCALE_ALPHA:
            return convert([&](std::uint32_t pixel) { return grey(pixel) | pixel >> 8 << 24; });
        case SPNG_COLOR_TYPE_INDEXED:
            return convert([&](std::uint32_t pixel) { return header.palette[pixel & 0xffu]; });
        case SPNG_COLOR_TYPE_TRUECOLOR:
            return convert([](std::uint32_t pixel) { return pixel | kOpaqueAlpha; });
        case SPNG_COLOR_TYPE_TRUECOLOR_ALPHA:
            return convert([](std::uint32_t pixel) { return pixel; });
    }
}

// Decodes an undamaged file that has 8 bits a sample, no interlacing and no colour key. Returns
// nothing for any other file, so that libspng decides which damage to tolerate and how to word the
// rest.
std::optional<ByteImage> decode_common_png(std::string_view bytes) {
    const std::optional<PngHeader> header = read_common_header(bytes);
    if (!header) return std::nullopt;
    const std::vector<std::string_view> parts = find_image_data(bytes);
    if (parts.empty()) return std::nullopt;

    // The filtered rows are inflated into the end of the image's own array, so that they need no
    // memory of their own. The finished rows grow from the start, and never reach an unread row.
    const std::size_t height = header->height;
    const std::size_t stride = 1 + header->width * header->pixel_bytes();
    ByteImage image;
    image.width = header->width;
    image.height = header->height;
    resize_large(image.values, std::max(4 * image.pixel_count(), height * stride));
    const std::span<std::uint8_t> filtered = std::span(image.values).last(height * stride);
    if (!inflate_image_data(parts, filtered)) return std::nullopt;

    PngUnfilter unfilter(header->width, header->pixel_bytes());
    for (std::size_t y = 0; y < height; y += PngUnfilter::kBandRows) {
        const std::size_t rows = std::min(PngUnfilter::kBandRows, height - y);
        if (!unfilter.reconstruct(filtered.subspan(y * stride, rows * stride))) return std::nullopt;
        for (std::size_t i = 0; i < rows; ++i)
            expand_to_rgba(*header, unfilter.row(i), image.at(0, y + i));
    }
    image.values.resize(4 * image.pixel_count());
    return image;
}

}  // namespace

ByteImage decode_png(std::string_view bytes) {
    if (std::optional<ByteImage> image = decode_common_png(bytes)) return std::move(*image);
    refuse_zeroed_image_data(bytes);
    try {
        return decode_with_spng<std::uint8_t>(bytes, SPNG_FMT_RGBA8);
    } catch (const InputError&) {
        const std::optional<std::string> trimmed = without_excess(bytes);
        if (!trimmed) throw;
        return decode_with_spng<std::uint8_t>(*trimmed, SPNG_FMT_RGBA8);
    }
}

Image<std::uint16_t> decode_png_16(std::string_view bytes) {
    refuse_zeroed_image_data(bytes);
    return decode_with_spng<std::uint16_t>(bytes, SPNG_FMT_RGBA16);
}

PassImage decode_grey_png_16(std::string_view bytes) {
    const auto [context, ihdr] = PngDecoder(bytes);
    if (ihdr.color_type != SPNG_COLOR_TYPE_GRAYSCALE || ihdr.bit_depth != 16)
        throw InputError("is not a PNG image of 16-bit grey");
    PassImage image(ihdr.width, ihdr.height, 1, SampleType::word);
    check_spng(
        spng_decode_image(context.get(), image.bytes.data(), image.bytes.size(), SPNG_FMT_PNG, 0));
    return image;
}

}  // namespace raymill
