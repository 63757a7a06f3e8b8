// OpenEXR's Core API writes the container, and libdeflate packs the chunks. The library's own ZIP
// goes through zlib before version 3.2, and takes several times as long.
#include <openexr.h>

#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "image/deflate.h"
#include "image/exr.h"

namespace raymill {
namespace {

constexpr std::uint32_t kZipRows = 16;

// A chunk before compression: within each row, whole channels in the order of their names.
std::vector<std::uint16_t> planar_rows(const HalfImage& image, std::uint32_t top) {
    const std::uint32_t rows = std::min(kZipRows, image.height - top);
    std::vector<std::uint16_t> planar(std::size_t{4} * image.width * rows);
    std::uint16_t* next = planar.data();
    for (std::uint32_t y = top; y < top + rows; ++y) {
        const std::uint16_t* row = image.at(0, y);
        for (const std::size_t channel : {3u, 2u, 1u, 0u}) {
            for (std::size_t x = 0; x < image.width; ++x) *next++ = row[4 * x + channel];
        }
    }
    return planar;
}

// ZIP's filter: all low bytes, then all high bytes, each as a difference from the one before.
std::vector<std::uint8_t> zip_filter(const std::vector<std::uint16_t>& values) {
    const std::size_t count = values.size();
    std::vector<std::uint8_t> bytes(2 * count);
    std::uint8_t* low = bytes.data();
    std::uint8_t* high = low + count;
    const std::uint16_t* value = values.data();
    low[0] = static_cast<std::uint8_t>(value[0]);
    high[0] = static_cast<std::uint8_t>((value[0] >> 8) - value[count - 1] + 128);
    for (std::size_t i = 1; i < count; ++i) {
        low[i] = static_cast<std::uint8_t>(value[i] - value[i - 1] + 128);
        high[i] = static_cast<std::uint8_t>((value[i] >> 8) - (value[i - 1] >> 8) + 128);
    }
    return bytes;
}

void check(exr_result_t result) {
    if (result != EXR_ERR_SUCCESS) {
        throw RunError(std::string("cannot encode EXR: ") + exr_get_default_error_message(result));
    }
}

std::int64_t write_to_string(exr_const_context_t /*context*/, void* file, const void* bytes,
                             std::uint64_t size, std::uint64_t offset,
                             exr_stream_error_func_ptr_t /*on_error*/) {
    std::string& text = *static_cast<std::string*>(file);
    if (text.size() < offset + size) text.resize(offset + size);
    std::memcpy(&text[offset], bytes, size);
    return static_cast<std::int64_t>(size);
}

struct Context {
    exr_context_t handle = nullptr;

    Context() = default;
    Context(const Context&) = delete;
    Context& operator=(const Context&) = delete;
    ~Context() {
        if (handle != nullptr) exr_finish(&handle);
    }
};

}  // namespace

std::string encode_exr(const HalfImage& image) {
    std::string file;
    exr_context_initializer_t setup = EXR_DEFAULT_CONTEXT_INITIALIZER;
    setup.user_data = &file;
    setup.write_fn = write_to_string;
    Context context;
    int part = 0;
    check(exr_start_write(&context.handle, "memory", EXR_WRITE_FILE_DIRECTLY, &setup));
    check(exr_add_part(context.handle, nullptr, EXR_STORAGE_SCANLINE, &part));
    check(exr_initialize_required_attr_simple(context.handle, part, static_cast<int>(image.width),
                                              static_cast<int>(image.height), EXR_COMPRESSION_ZIP));
    for (const char* name : {"A", "B", "G", "R"}) {
        check(exr_add_channel(context.handle, part, name, EXR_PIXEL_HALF,
                              EXR_PERCEPTUALLY_LOGARITHMIC, 1, 1));
    }
    check(exr_write_header(context.handle));

    for (std::uint32_t top = 0; top < image.height; top += kZipRows) {
        const std::vector<std::uint16_t> planar = planar_rows(image, top);
        const std::vector<std::uint8_t> packed = deflate(zip_filter(planar));
        // The format stores a chunk as it is when packing gains nothing.
        const bool shrank = packed.size() < 2 * planar.size();
        check(exr_write_scanline_chunk(
            context.handle, part, static_cast<int>(top),
            shrank ? static_cast<const void*>(packed.data()) : planar.data(),
            shrank ? packed.size() : 2 * planar.size()));
    }
    check(exr_finish(&context.handle));
    return file;
}

}  // namespace raymill
