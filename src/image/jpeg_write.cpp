#include <turbojpeg.h>

#include <memory>

#include "base/error.h"
#include "image/jpeg.h"

namespace raymill {

std::string encode_jpeg(const PassImage& image, std::uint32_t quality) {
    const std::unique_ptr<void, int (*)(tjhandle)> encoder(tjInitCompress(), tjDestroy);
    unsigned char* bytes = nullptr;
    unsigned long size = 0;
    const int result = tjCompress2(encoder.get(), image.bytes.data(), static_cast<int>(image.width),
                                   0, static_cast<int>(image.height), TJPF_RGB, &bytes, &size,
                                   TJSAMP_444, static_cast<int>(quality), TJFLAG_ACCURATEDCT);
    const std::unique_ptr<unsigned char, void (*)(unsigned char*)> owner(bytes, tjFree);
    if (result != 0)
        throw RunError(std::string("cannot encode JPEG: ") + tjGetErrorStr2(encoder.get()));
    return {reinterpret_cast<const char*>(bytes), size};
}

}  // namespace raymill
