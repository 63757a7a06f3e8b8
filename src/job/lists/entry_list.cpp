#include "job/lists/entry_list.h"

#include <cmath>

#include "base/file.h"
#include "base/json.h"

namespace raymill {
namespace {

void drop_zero_fractions(Json& value) {
    if (value.is_structured()) {
        for (Json& part : value) drop_zero_fractions(part);
    } else if (value.is_number_float()) {
        const auto number = value.get<double>();
        if (number == std::floor(number) && std::abs(number) < 0x1p53)
            value = static_cast<std::int64_t>(number);
    }
}

// Searching is faster than std::replace, because few paths hold the character.
void replace_from(std::string& text, std::size_t start, char from, char to) {
    while ((start = text.find(from, start)) != std::string::npos) text[start++] = to;
}

}  // namespace

EntryList::EntryList(Form form, std::string lines)
    : form_(form), lines_(std::move(lines)), starts_{0} {
    for (std::size_t end = lines_.find('\n'); end != std::string::npos;
         end = lines_.find('\n', end + 1))
        starts_.push_back(end + 1);
}

// A file name may hold a line feed but never a NUL, so a line feed is stored as a NUL.
void EntryList::append_path(std::string& lines, std::string_view path) {
    lines += path;
    replace_from(lines, lines.size() - path.size(), '\n', '\0');
    lines += '\n';
}

void EntryList::append_json(std::string& lines, Json value) {
    drop_zero_fractions(value);
    lines.append(value.dump()).push_back('\n');
}

Json EntryList::value(std::size_t index) const {
    return form_ == Form::paths ? Json(key(index)) : Json::parse(line(index));
}

std::string EntryList::key(std::size_t index) const {
    const std::string_view text = line(index);
    if (form_ == Form::json && text.starts_with('"')) {
        return text.find('\\') == std::string_view::npos
                   ? std::string(text.substr(1, text.size() - 2))
                   : Json::parse(text).get<std::string>();
    }
    std::string key(text);
    replace_from(key, 0, '\0', '\n');
    return key;
}

std::uint64_t EntryList::hash() const {
    std::uint64_t hash = 0;
    for (std::size_t i = 0; i < size(); ++i) hash = hash_bytes(key(i), hash);
    return hash;
}

std::string_view EntryList::line(std::size_t index) const {
    return std::string_view(lines_).substr(starts_[index], starts_[index + 1] - starts_[index] - 1);
}

}  // namespace raymill
