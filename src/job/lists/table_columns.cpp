#include "job/lists/table_columns.h"

#include <fmt/core.h>

#include "base/error.h"
#include "base/text.h"

namespace raymill {
namespace {

// Looks for a key in every alternative of a rule, since each row may choose its own.
const Rule* rule_of_key(const Rule& rule, const std::string& key) {
    static const Rule tag = rule::text();
    if (rule.kind == Rule::Kind::tagged && key == rule.tag) return &tag;
    if (rule.kind == Rule::Kind::either || rule.kind == Rule::Kind::tagged) {
        for (const Rule& part : rule.parts) {
            if (const Rule* found = rule_of_key(part, key)) return found;
        }
        return nullptr;
    }
    if (rule.kind == Rule::Kind::list) {
        const auto index = parse_number<std::uint32_t>(key);
        if (!index || *index >= rule.high) return nullptr;
    }
    return rule.kind == Rule::Kind::map ? nullptr : rule_within(rule, key);
}

// Returns null if the rule takes nothing that the cell can be read as.
Json typed_cell(const Rule& rule, const std::string& cell, const ListedPaths& paths) {
    static const Json some_text = "";
    const Rule& as_text = alternative_for(rule, some_text);
    if (as_text.kind == Rule::Kind::file) return paths.entry(cell);
    if (as_text.kind == Rule::Kind::text) return cell;
    const std::string word = lowercase(cell);
    if (as_text.kind == Rule::Kind::choice && std::ranges::count(as_text.names, word) > 0)
        return word;
    if (has_type_of(rule, true)) {
        if (word == "true" || word == "1") return true;
        if (word == "false" || word == "0") return false;
    }
    Json value;
    if (const auto number = parse_number<double>(cell); number && std::isfinite(*number)) {
        value = *number;
    } else if ((cell[0] == '[' || cell[0] == '{') && Json::accept(cell)) {
        value = parse_json(cell);
    }
    return has_type_of(rule, value) ? value : Json();
}

}  // namespace

Json TableColumn::value(const std::string& cell, const ListedPaths& paths) const {
    Json typed = typed_cell(*rule, cell, paths);
    if (!typed.is_null()) return typed;
    const bool has_comma = cell.find(',') != std::string::npos && has_type_of(*rule, 0);
    throw InputError(fmt::format(
        "the column {} must be {}, not {}; {}", brief(name), describe(*rule), brief(cell),
        has_comma ? "write a number as in 1234.5, and a list as in [1, 2, 3]"
                  : "empty the cell to keep the scene's value, or rename the column to ignore it"));
}

std::string key_of_column(std::string_view name) {
    std::string key = lowercase(name);
    std::ranges::replace(key, ' ', '_');
    return key == "k" ? "K" : key;  // A camera's K is the only key with a capital.
}

std::optional<TableColumn> column_within(const Rule& owner, std::size_t index,
                                         const std::string& name) {
    TableColumn column{index, name, {}, &owner};
    for (const std::string_view part : split(name, '.')) {
        column.rule = rule_of_key(*column.rule, column.path.emplace_back(key_of_column(part)));
        if (column.rule == nullptr) return std::nullopt;
    }
    return column;
}

}  // namespace raymill
