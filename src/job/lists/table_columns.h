// Maps a table's column names to keys of the scene, and its cells to the values of those keys.
#pragma once

#include "job/lists/listed_paths.h"
#include "job/schema/key_path.h"
#include "job/schema/rule.h"

namespace raymill {

struct TableColumn {
    std::size_t index = 0;
    std::string name;  // as the header has it
    KeyPath path;      // within an entry; empty if the cell is the whole entry
    const Rule* rule = nullptr;

    // The rule decides the type, so a category such as 02691156 stays text. Throws an InputError
    // that names the column.
    Json value(const std::string& cell, const ListedPaths& paths) const;
};

// Returns the key that a column's name stands for, as "base_color" for "Base Color".
std::string key_of_column(std::string_view name);

// Returns the column for a key of `owner`, which may be dotted, or nullopt if there is no such key.
std::optional<TableColumn> column_within(const Rule& owner, std::size_t index,
                                         const std::string& name);

}  // namespace raymill
