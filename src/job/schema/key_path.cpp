#include "job/schema/key_path.h"

#include <algorithm>
#include <numeric>

#include "base/error.h"
#include "base/text.h"

namespace raymill {
namespace {

std::size_t edit_distance(const std::string& a, const std::string& b) {
    std::vector<std::size_t> row(b.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char letter : a) {
        std::size_t diagonal = row[0]++;
        for (std::size_t j = 1; j <= b.size(); ++j) {
            const std::size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
            diagonal = row[j];
            row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
        }
    }
    return row.back();
}

std::string quoted_if_needed(const std::string& key) {
    return key.empty() || key.find_first_of(".[= ") != std::string::npos ? '"' + key + '"' : key;
}

std::string take_key(std::string_view& text) {
    const bool enclosed = text.starts_with('"') || text.starts_with('[');
    const std::size_t end =
        enclosed ? text.find(text[0] == '"' ? '"' : ']', 1) : text.find_first_of(".[");
    if (enclosed && end == std::string_view::npos) {
        throw InputError("the path has an unclosed quote or bracket");
    }
    const std::string_view key = enclosed ? text.substr(1, end - 1) : text.substr(0, end);
    if (key.empty()) throw InputError("the path has an empty key");
    text.remove_prefix(key.size() + (enclosed ? 2 : 0));
    return std::string(key);
}

}  // namespace

KeyPath operator/(KeyPath path, const std::string& key) {
    path.push_back(key);
    return path;
}

KeyPath parse_key_path(std::string_view text) {
    KeyPath path = {take_key(text)};
    while (!text.empty()) {
        if (text.starts_with('.')) {
            text.remove_prefix(1);
        } else if (!text.starts_with('[')) {
            throw InputError("the path needs a dot before " + excerpt(text));
        }
        path.push_back(take_key(text));
    }
    return path;
}

std::string to_string(const KeyPath& path) {
    std::string text;
    for (const std::string& key : path) {
        if (parse_number<unsigned>(key)) {
            text.append("[").append(key).append("]");
            continue;
        }
        text.append(text.empty() ? "" : ".").append(quoted_if_needed(key));
    }
    return text;
}

std::string to_dotted(const KeyPath& path) {
    std::string text;
    for (const std::string& key : path)
        text.append(text.empty() ? "" : ".").append(quoted_if_needed(key));
    return text;
}

bool starts_with(const KeyPath& path, const KeyPath& prefix) {
    return path.size() >= prefix.size() && std::equal(prefix.begin(), prefix.end(), path.begin());
}

std::string suggestion(const std::string& unknown, const std::vector<std::string>& known) {
    if (known.empty()) return "";
    const auto distance = [&](const std::string& name) {
        return edit_distance(lowercase(unknown.substr(0, 100)), lowercase(name.substr(0, 100)));
    };
    const auto nearest = std::min_element(
        known.begin(), known.end(), [&](auto& a, auto& b) { return distance(a) < distance(b); });
    if (distance(*nearest) <= (nearest->size() + 1) / 3)
        return "; did you mean \"" + *nearest + "\"?";
    constexpr std::size_t kMostListed = 24;
    std::string list = "; expected one of: " + known[0];
    for (std::size_t i = 1; i < std::min(known.size(), kMostListed); ++i) list += ", " + known[i];
    return known.size() > kMostListed ? list + ", ..." : list;
}

}  // namespace raymill
