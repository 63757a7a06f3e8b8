// For ZIP, OpenEXR's Core API writes the container, and libdeflate packs the chunks. The library's
// own ZIP goes through zlib before version 3.2, and takes several times as long. The other
// compressions go through the C++ API, since the Core API of 3.1 lacks some.
#include <ImfChannelList.h>
#include <ImfFrameBuffer.h>
#include <ImfHeader.h>
#include <ImfOutputFile.h>
#include <ImfStdIO.h>
#include <openexr.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <map>

#include "base/error.h"
#include "image/deflate.h"
#include "image/exr.h"

namespace raymill {
namespace {

constexpr std::uint32_t kZipRows = 16;

struct ExrChannel {
    const PassImage* image;
    std::size_t index;

    bool is_half() const { return image->type == SampleType::half; }
    const std::uint8_t* row(std::size_t y) const {
        return &image
                    ->bytes[y * image->width * image->pixel_bytes() + index * size_of(image->type)];
    }
};

// The channels are sorted by name, which is their order in the file.
using ExrChannels = std::map<std::string, ExrChannel>;

template <std::size_t size>
std::uint16_t* gather_row(const ExrChannel& channel, std::size_t y, std::uint16_t* next) {
    const std::uint8_t* row = channel.row(y);
    const std::size_t step = channel.image->pixel_bytes();
    const std::size_t width = channel.image->width;
    for (std::size_t x = 0; x < width; ++x) std::memcpy(next + x * size / 2, row + x * step, size);
    return next + width * size / 2;
}

// Returns an uncompressed chunk, in which each row stores one whole channel after another.
std::vector<std::uint16_t> planar_rows(const ExrChannels& channels, std::uint32_t top) {
    const PassImage& first = *channels.begin()->second.image;
    const std::uint32_t rows = std::min(kZipRows, first.height - top);
    std::size_t words = 0;
    for (const auto& entry : channels) words += entry.second.is_half() ? 1u : 2u;
    std::vector<std::uint16_t> planar(words * first.width * rows);
    std::uint16_t* next = planar.data();
    for (std::uint32_t y = top; y < top + rows; ++y) {
        for (const auto& [name, channel] : channels)
            next = channel.is_half() ? gather_row<2>(channel, y, next)
                                     : gather_row<4>(channel, y, next);
    }
    return planar;
}

// Applies EXR's ZIP predictor: all low bytes come first, then all high bytes, and each is stored as
// its difference from the byte before.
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

std::string encode_zip(const ExrChannels& channels, const PassImage& image) {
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
    for (const auto& [name, channel] : channels) {
        check(exr_add_channel(context.handle, part, name.c_str(),
                              channel.is_half() ? EXR_PIXEL_HALF : EXR_PIXEL_FLOAT,
                              EXR_PERCEPTUALLY_LOGARITHMIC, 1, 1));
    }
    check(exr_write_header(context.handle));

    std::vector<std::uint16_t> planar;
    std::vector<std::uint8_t> packed;
    for (std::uint32_t top = 0; top < image.height; top += kZipRows) {
        // The chunks above and below an object are all alike, and zeros are slow to deflate.
        if (std::vector<std::uint16_t> next = planar_rows(channels, top); next != planar) {
            planar = std::move(next);
            packed = deflate(zip_filter(planar));
        }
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

std::string encode_with_library(const ExrChannels& channels, const PassImage& image,
                                ExrCompression compression) {
    constexpr std::array kMethods = {
        Imf::NO_COMPRESSION,  Imf::RLE_COMPRESSION,  Imf::ZIPS_COMPRESSION, Imf::ZIP_COMPRESSION,
        Imf::PIZ_COMPRESSION, Imf::DWAA_COMPRESSION, Imf::DWAB_COMPRESSION};
    Imf::Header header(static_cast<int>(image.width), static_cast<int>(image.height));
    header.compression() = kMethods.at(static_cast<std::size_t>(compression));
    Imf::FrameBuffer buffer;
    for (const auto& [name, channel] : channels) {
        const Imf::PixelType type = channel.is_half() ? Imf::HALF : Imf::FLOAT;
        const std::size_t step = channel.image->pixel_bytes();
        header.channels().insert(name, Imf::Channel(type));
        buffer.insert(name, Imf::Slice::Make(type, channel.row(0), header.dataWindow(), step,
                                             step * image.width));
    }
    Imf::StdOSStream stream;
    {
        Imf::OutputFile file(stream, header, 0);
        file.setFrameBuffer(buffer);
        file.writePixels(static_cast<int>(image.height));
    }
    return stream.str();
}

}  // namespace

std::string encode_exr(const std::vector<ExrLayer>& layers, ExrCompression compression) {
    ExrChannels channels;
    for (const ExrLayer& layer : layers) {
        const std::string_view letters = layer.image->channels == 1 ? "Y" : "RGBA";
        for (std::size_t i = 0; i < layer.image->channels; ++i)
            channels[layer.prefix + letters[i]] = {layer.image, i};
    }
    const PassImage& image = *layers.at(0).image;
    return compression == ExrCompression::zip ? encode_zip(channels, image)
                                              : encode_with_library(channels, image, compression);
}

}  // namespace raymill
