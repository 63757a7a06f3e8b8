#include "job/format/text_file.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/file.h"
#include "base/text.h"

namespace raymill {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kLittleEndianMark = "\xff\xfe";
constexpr std::string_view kBigEndianMark = "\xfe\xff";

// Detects UTF-16 without a byte-order mark, and returns the missing mark. Returns an empty string
// for anything else. In UTF-16 each ASCII character has a zero as its high byte, while the zeros of
// a binary file fall on both even and odd offsets.
std::string_view missing_mark(std::string_view bytes) {
    if (bytes.size() % 2 != 0) return {};
    const std::string_view start = bytes.substr(0, 4096);
    std::array<std::size_t, 2> zeros{};
    for (std::size_t i = 0; i < start.size(); ++i) zeros[i % 2] += start[i] == 0 ? 1 : 0;
    const auto [fewer, more] = std::minmax(zeros[0], zeros[1]);
    if (more < 2 || more < start.size() / 16 || fewer > more / 4) return {};
    return zeros[1] > zeros[0] ? kLittleEndianMark : kBigEndianMark;
}

}  // namespace

std::string read_text_file(const std::filesystem::path& path, std::uint64_t max_bytes) {
    std::string bytes = read_file(path, max_bytes);
    if (bytes.starts_with("\xff\xfe\0\0"sv) || bytes.starts_with("\0\0\xfe\xff"sv))
        throw InputError("is UTF-32; save it as UTF-8 or UTF-16");
    if (bytes.starts_with(kLittleEndianMark) || bytes.starts_with(kBigEndianMark)) {
        bytes = from_utf16(bytes);
    } else if (const std::string_view mark = missing_mark(bytes); !mark.empty()) {
        bytes = from_utf16(std::string(mark).append(bytes));
    }
    bytes.erase(0, bytes.size() - without_byte_order_mark(bytes).size());
    return bytes;
}

}  // namespace raymill
