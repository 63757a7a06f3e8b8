#include "image/npy.h"

#include <fmt/format.h>
#include <libdeflate.h>

#include "base/error.h"

namespace raymill {

std::string encode_npy(std::string_view type, std::span<const std::size_t> shape,
                       std::span<const std::byte> values) {
    constexpr std::string_view kMagic("\x93NUMPY\1\0", 8);
    std::string header = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({},), }}",
                                     type, fmt::join(shape, ", "));
    // The values start at a multiple of 64 bytes.
    header.append(63 - (kMagic.size() + 2 + header.size()) % 64, ' ') += '\n';
    std::string file(kMagic);
    file += {static_cast<char>(header.size() % 256), static_cast<char>(header.size() / 256)};
    return file.append(header).append(reinterpret_cast<const char*>(values.data()), values.size());
}

std::string_view npy_values(std::string_view file, std::string_view type,
                            std::span<const std::size_t> shape, std::size_t bytes_each) {
    const std::string header = encode_npy(type, shape, {});
    for (const std::size_t side : shape) bytes_each *= side;
    if (!file.starts_with(header) || file.size() != header.size() + bytes_each)
        throw InputError(
            fmt::format("is not a NumPy array of the shape [{}]", fmt::join(shape, ", ")));
    return file.substr(header.size());
}

// A ZIP file has each member after a header, and then a directory that repeats the headers.
std::string encode_npz(const std::map<std::string, std::string>& arrays) {
    const auto number = [](std::size_t value, std::size_t bytes) {
        if (value >> 8 * bytes != 0)
            throw InputError("would exceed the limit of 4 GiB for a .npz file");
        std::string digits;
        for (; bytes > 0; --bytes, value >>= 8) digits += static_cast<char>(value & 255);
        return digits;
    };
    constexpr std::size_t kVersion = 20, kFirstOfJanuary1980 = 0x21;
    std::string file, directory;
    for (const auto& [name, array] : arrays) {
        const std::string member = name + ".npy";
        const std::string header =
            number(kVersion, 2) + number(0, 6) + number(kFirstOfJanuary1980, 2) +
            number(libdeflate_crc32(0, array.data(), array.size()), 4) + number(array.size(), 4) +
            number(array.size(), 4) + number(member.size(), 4);
        directory.append("PK\1\2")
            .append(number(kVersion, 2))
            .append(header)
            .append(10, '\0')
            .append(number(file.size(), 4))
            .append(member);
        file.append("PK\3\4").append(header).append(member).append(array);
    }
    const std::string end = "PK\5\6" + number(0, 4) + number(arrays.size(), 2) +
                            number(arrays.size(), 2) + number(directory.size(), 4) +
                            number(file.size(), 4) + number(0, 2);
    return file.append(directory).append(end);
}

}  // namespace raymill
