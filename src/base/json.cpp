#include "base/json.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "base/error.h"
#include "base/text.h"

namespace raymill {
namespace {

// Values are copied and compared by recursion, so their depth must be bounded.
constexpr std::size_t kMaxNesting = 64;

// Returns the position of the last character that is neither blank nor in a comment, or npos if
// there is none.
std::size_t last_significant(std::string_view text) {
    std::size_t last = std::string_view::npos;
    for (std::size_t i = 0; i < text.size(); ++i) {
        if (text.substr(i).starts_with("//")) {
            i = std::min(text.find_first_of("\r\n", i), text.size());
        } else if (text.substr(i).starts_with("/*")) {
            i = std::min(text.find("*/", i + 2), text.size()) + 1;
        } else if (text[i] == '"') {
            for (++i; i < text.size() && text[i] != '"'; ++i) i += text[i] == '\\' ? 1 : 0;
            last = std::min(i, text.size() - 1);
        } else if (!trim(text.substr(i, 1)).empty()) {
            last = i;
        }
    }
    return last;
}

// Scans a text without building its value, to find the errors that the library's parser accepts.
class Checker : public nlohmann::json_sax<Json> {
  public:
    Checker(std::string_view text, DuplicateKeys duplicates)
        : text_(text), stream_(std::string(text)), duplicates_(duplicates) {}

    void check() { Json::sax_parse(stream_, this, Json::input_format_t::json, true, true); }

    bool null() override { return true; }
    bool boolean(bool /*value*/) override { return true; }
    bool number_integer(std::int64_t /*value*/) override { return true; }
    bool number_unsigned(std::uint64_t /*value*/) override { return true; }
    bool string(std::string& /*value*/) override { return true; }
    bool binary(Json::binary_t& /*value*/) override { return true; }
    bool start_object(std::size_t /*size*/) override { return open(); }
    bool start_array(std::size_t /*size*/) override { return open(); }
    bool end_object() override { return close(); }
    bool end_array() override { return close(); }

    // A double is exact up to 2^53. The next integer rounds down to 2^53, so a later check of the
    // value cannot tell the two apart.
    bool number_float(double value, const std::string& text) override {
        if (value == 0x1p53 && parse_number<long double>(text) > 0x1p53L)
            fail(position(), text + " cannot be held exactly; write it in digits alone");
        return true;
    }

    bool key(std::string& name) override {
        if (duplicates_ == DuplicateKeys::refuse && !keys_.back().insert(name).second) {
            fail(position(), fmt::format("the key {} is given twice", brief(name)));
        }
        return true;
    }

    bool parse_error(std::size_t read, const std::string& /*token*/,
                     const Json::exception& error) override {
        if (const std::size_t comma = trailing_comma(read); comma != std::string_view::npos)
            fail(comma + 1, "a comma must not follow the last entry");
        // The library's messages read "[json.exception...] ... at line 1, column 2: ... - cause".
        std::string_view cause = error.what();
        const std::size_t dash = cause.find(" - ");
        cause.remove_prefix(dash != std::string_view::npos ? dash + 3 : cause.find("] ") + 2);
        if (cause.find("ill-formed UTF-8") != std::string_view::npos)
            fail(read,
                 "not valid UTF-8; save the file as UTF-8, and not as Windows-1252, which Excel "
                 "and Notepad call ANSI");
        if (cause.find("after backslash") != std::string_view::npos ||
            cause.find("must be followed by 4 hex digits") != std::string_view::npos)
            fail(read,
                 "not valid JSON: a backslash in a string must be doubled; in a path, write / "
                 "instead");
        if (cause.starts_with("invalid literal") && read - 1 < text_.size() &&
            (text_[read - 1] & 0x80) != 0)
            fail(read,
                 "not valid JSON: a character that is not ASCII, such as a curly quote or a "
                 "no-break space, is outside a string");
        fail(read, fmt::format("not valid JSON: {}", cause.substr(0, 200)));
    }

  private:
    // Returns the position of a trailing comma that made the parser stop after `read` bytes, or
    // npos. A comma is trailing if only a closing bracket or the end of the text follows it.
    std::size_t trailing_comma(std::size_t read) const {
        constexpr std::size_t kNone = std::string_view::npos;
        std::size_t last = last_significant(text_.substr(0, read));
        if (last == kNone || last + 1 != read) return kNone;
        if (text_[last] == '}' || text_[last] == ']') {
            last = last_significant(text_.substr(0, last));
        } else if (!keys_.empty() || last_significant(text_) != last) {
            return kNone;
        }
        return last != kNone && text_[last] == ',' ? last : kNone;
    }

    bool open() {
        keys_.emplace_back();
        if (keys_.size() > kMaxNesting) {
            fail(position(), fmt::format("nested more than {} deep", kMaxNesting));
        }
        return true;
    }

    bool close() {
        keys_.pop_back();
        return true;
    }

    std::size_t position() { return static_cast<std::size_t>(stream_.tellg()); }

    [[noreturn]] void fail(std::size_t read, const std::string& cause) const {
        // Count as an editor does: a line may end in LF, CRLF or CR, and a column is one character.
        std::size_t line = 1;
        std::size_t column = 1;
        for (std::size_t i = 0; i + 1 < read && i < text_.size(); ++i) {
            if (text_[i] == '\n' || (text_[i] == '\r' && !text_.substr(i).starts_with("\r\n"))) {
                ++line;
                column = 1;
            } else if ((text_[i] & 0xc0) != 0x80) {
                ++column;
            }
        }
        throw InputError(fmt::format("line {}, column {}: {}", line, column, cause));
    }

    std::string_view text_;
    std::istringstream stream_;
    DuplicateKeys duplicates_;
    std::vector<std::set<std::string>> keys_;
};

}  // namespace

Json parse_json(std::string_view text, DuplicateKeys duplicates) {
    const std::string utf8 = from_utf16(text);
    if (!utf8.empty()) text = utf8;
    Checker(text, duplicates).check();
    return Json::parse(text, nullptr, true, true);
}

std::string brief(const Json& value) {
    constexpr std::size_t kLongest = 60;
    std::string text = value.dump(-1, ' ', false, Json::error_handler_t::replace);
    if (text.size() <= kLongest) return text;
    std::size_t end = kLongest;
    while ((text[end] & 0xc0) == 0x80) --end;  // Do not cut a UTF-8 character in two.
    return text.substr(0, end) + "...";
}

std::string json_text(const Json& value, int indent) {
    return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

void append_json_number(std::string& text, double number) {
    if (!std::isfinite(number)) {
        text += "null";
        return;
    }
    // This is the routine behind dump(). Another would now and then choose a different last digit.
    std::array<char, 64> digits;
    text.append(digits.data(), nlohmann::detail::to_chars(digits.begin(), digits.end(), number));
}

void append_json_numbers(std::string& text, std::span<const double> numbers) {
    text += '[';
    for (const double& number : numbers) {
        if (&number != numbers.data()) text += ',';
        append_json_number(text, number);
    }
    text += ']';
}

}  // namespace raymill
