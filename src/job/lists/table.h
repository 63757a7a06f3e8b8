// Parses a list that is a table, such as a .csv or .tsv file. Its columns are the entries' keys.
#pragma once

#include "job/lists/entry_target.h"
#include "job/lists/list_file.h"

namespace raymill {

struct TableRequest {
    const EntryTarget& target;
    const ListedPaths& paths;
    std::string column;  // the one with the files or the values, or empty for the default
    EntrySignature signature;
};

// Returns nullopt if the text is a plain list with one entry per line. `is_declared` says that the
// file's name or the job calls it a table; other text is one only if its first line is a header
// with a column of files. Throws an InputError that gives the line number.
std::optional<ParsedList> parse_table(std::string_view bytes, const TableRequest& request,
                                      bool is_declared);

}  // namespace raymill
