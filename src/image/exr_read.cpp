// Reading goes through OpenEXR's C++ API, since the Core API of version 3.1 cannot decode DWA.
#include <Iex.h>
#include <ImfChannelList.h>
#include <ImfFrameBuffer.h>
#include <ImfHeader.h>
#include <ImfIO.h>
#include <ImfInputFile.h>
#include <ImfStandardAttributes.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "base/error.h"
#include "image/exr.h"
#include "image/exr_map.h"
#include "image/primaries.h"

namespace raymill {
namespace {

class MemoryStream : public Imf::IStream {
  public:
    explicit MemoryStream(std::string_view bytes) : Imf::IStream("EXR"), bytes_(bytes) {}

    bool read(char* into, int count) override {
        const auto size = static_cast<std::size_t>(count);
        if (position_ > bytes_.size() || size > bytes_.size() - position_) {
            throw Iex::InputExc("The file is truncated.");
        }
        std::memcpy(into, bytes_.data() + position_, size);
        position_ += size;
        return position_ < bytes_.size();
    }
    std::uint64_t tellg() override { return position_; }
    void seekg(std::uint64_t position) override { position_ = position; }

  private:
    std::string_view bytes_;
    std::size_t position_ = 0;
};

// OpenEXR allocates for a file's claimed size when it opens the file, so the header is checked
// first.
void check_claimed_size(std::string_view bytes) {
    MemoryStream stream(bytes);
    int version = 0;
    stream.seekg(4);
    stream.read(reinterpret_cast<char*>(&version), sizeof(version));
    Imf::Header header;
    header.readFrom(stream, version);
    for (const Imath::Box2i& window : {header.dataWindow(), header.displayWindow()}) {
        check_image_size(std::int64_t{window.max.x} - window.min.x + 1,
                         std::int64_t{window.max.y} - window.min.y + 1);
    }
}

FloatImage read_pixels(Imf::InputFile& file, const std::string& prefix) {
    const auto has = [&](const char* name) {
        return file.header().channels().findChannel(prefix + name) != nullptr;
    };
    const bool grey = !(has("R") && has("G") && has("B"));
    if (grey && (!has("Y") || has("RY"))) {
        throw InputError("has neither R, G and B channels nor a lone Y channel");
    }
    if (!file.isComplete()) throw InputError("is truncated: some of its pixels are missing");

    const Imath::Box2i window = file.header().dataWindow();
    FloatImage image(static_cast<std::uint32_t>(window.size().x + 1),
                     static_cast<std::uint32_t>(window.size().y + 1));
    const std::array names = {grey ? "Y" : "R", "G", "B", "A"};
    Imf::FrameBuffer buffer;
    for (std::size_t i = 0; i < names.size(); ++i) {
        buffer.insert(prefix + names[i],
                      Imf::Slice::Make(Imf::FLOAT, &image.values[i], window, 4 * sizeof(float),
                                       4 * sizeof(float) * image.width, 1, 1, 1.0));
    }
    file.setFrameBuffer(buffer);
    file.readPixels(window.min.y, window.max.y);
    for (std::size_t i = 0; grey && i < image.values.size(); i += 4) {
        image.values[i + 1] = image.values[i + 2] = image.values[i];
    }
    return image;
}

// The picture is the display window. Stored pixels outside it are overscan, and any part of it that
// has no stored pixels is transparent black.
FloatImage crop_to_display_window(FloatImage stored, const Imf::Header& header) {
    const Imath::Box2i& data = header.dataWindow();
    const Imath::Box2i& display = header.displayWindow();
    if (data == display) return stored;
    if (!data.intersects(display)) throw InputError("has no pixels within its display window");
    FloatImage image(static_cast<std::uint32_t>(display.size().x + 1),
                     static_cast<std::uint32_t>(display.size().y + 1));
    const int left = std::max(data.min.x, display.min.x);
    const int columns = std::min(data.max.x, display.max.x) - left + 1;
    for (int y = std::max(data.min.y, display.min.y); y <= std::min(data.max.y, display.max.y);
         ++y) {
        const auto row_in = [&](FloatImage& pixels, const Imath::Box2i& window) {
            return pixels.at(static_cast<std::size_t>(left - window.min.x),
                             static_cast<std::size_t>(y - window.min.y));
        };
        std::copy_n(row_in(stored, data), 4 * columns, row_in(image, display));
    }
    return image;
}

// Opens the file for `read`, and turns OpenEXR's exceptions into InputErrors.
template <class Read>
FloatImage with_exr_file(std::string_view bytes, const Read& read) {
    try {
        check_claimed_size(bytes);
        MemoryStream stream(bytes);
        Imf::InputFile file(stream, 0);
        return read(file);
    } catch (const Iex::BaseExc& error) {
        throw InputError(std::string("is not a readable EXR file: ") + error.what());
    }
}

}  // namespace

bool is_exr(std::string_view bytes) { return bytes.starts_with("\x76\x2f\x31\x01"); }

FloatImage decode_exr(std::string_view bytes, const std::string& prefix) {
    return with_exr_file(bytes, [&](Imf::InputFile& file) {
        return crop_to_display_window(read_pixels(file, prefix), file.header());
    });
}

FloatImage decode_exr_map(std::string_view bytes) {
    return with_exr_file(bytes, [](Imf::InputFile& file) {
        const Imf::Header& header = file.header();
        if (Imf::hasEnvmap(header) && Imf::envmap(header) == Imf::ENVMAP_CUBE) {
            throw InputError(
                "is a cube map, as its envmap attribute says; convert it to an equirectangular "
                "map, for example with \"exrenvmap -l\"");
        }
        FloatImage image = crop_to_display_window(read_pixels(file, ""), header);
        if (Imf::hasChromaticities(header)) {
            const auto& [red, green, blue, white] = Imf::chromaticities(header);
            convert_to_rec709(image,
                              {red.x, red.y, green.x, green.y, blue.x, blue.y, white.x, white.y});
        }
        return image;
    });
}

}  // namespace raymill
