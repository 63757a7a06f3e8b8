#include "base/failed_download.h"

#include <algorithm>
#include <array>
#include <string>

#include "base/text.h"

namespace raymill {
namespace {

// Returns the name of the first element of an XML or HTML document, or of its document type.
std::string_view root_element(std::string_view text) {
    for (text = trim(text); text.starts_with("<?") || text.starts_with("<!--"); text = trim(text)) {
        const std::string_view closing = text[1] == '?' ? "?>" : "-->";
        const std::size_t end = text.find(closing);
        if (end == std::string_view::npos) return {};
        text.remove_prefix(end + closing.size());
    }
    if (!text.starts_with('<')) return {};
    text = trim(text.substr(text.starts_with("<!doctype") ? 9 : 1));
    return text.substr(0, text.find_first_of(" \t\r\n/>"));
}

const char* archive_format(std::string_view bytes) {
    if (bytes.starts_with("PK\3\4")) return "ZIP";
    if (bytes.starts_with("\x1f\x8b\x08") && bytes.size() > 3 && (bytes[3] & 0xe0) == 0)
        return "gzip";
    if (bytes.starts_with("Rar!\x1a\x07")) return "RAR";
    if (bytes.starts_with("7z\xbc\xaf\x27\x1c")) return "7z";
    return nullptr;
}

}  // namespace

void refuse_placeholder(std::string_view bytes) {
    bytes = bytes.substr(0, 1024);
    if (const char* format = archive_format(bytes))
        throw InputError(std::string("is a ") + format + " archive; unpack it first");
    const std::string utf8 = from_utf16(bytes);
    const std::string text = lowercase(utf8.empty() ? without_byte_order_mark(bytes) : utf8);
    // A binary STL file starts with 80 bytes of any text, and zero bytes follow soon.
    if (text.find('\0') != std::string::npos) return;
    if (text.starts_with("version https://git-lfs") || text.starts_with("version https://hawser"))
        throw InputError("is a Git LFS pointer, not the file itself; run \"git lfs pull\"");
    if (text.starts_with("/annex/objects/"))
        throw InputError("is a git-annex pointer, not the file itself; run \"git annex get\"");

    const std::string_view root = root_element(text);
    constexpr std::array kHtml = {"html", "head", "body", "title", "meta", "script", "div", "h1"};
    if (std::count(kHtml.begin(), kHtml.end(), root) > 0)
        throw InputError("is a web page (HTML), not the file itself; download it again");
    if (root == "error")  // Object stores such as S3 answer with this element.
        throw InputError("is a server's error message, not the file itself; download it again");
}

std::size_t count_trailing_zeros(std::string_view bytes) {
    const std::size_t last = bytes.find_last_not_of('\0');
    return last == std::string_view::npos ? bytes.size() : bytes.size() - last - 1;
}

InputError zero_bytes_error() {
    return InputError{
        "is damaged: it has zero bytes in place of its data, as after an interrupted download; "
        "download it again"};
}

}  // namespace raymill
