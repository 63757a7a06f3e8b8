#include "job/lists/table.h"

#include <fmt/format.h>

#include <deque>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "job/lists/csv.h"
#include "job/lists/table_columns.h"

namespace raymill {
namespace {

using Cells = std::vector<std::string>;

// A title or the details of an export may stand above the header.
constexpr std::size_t kMostRowsToHeader = 10;
constexpr std::size_t kMostColumns = 16384;  // as in a spreadsheet

struct TableHeader {
    CsvReader reader;  // Its current row is the header.
    std::size_t rows_above = 0;
};

// A row such as "path,," has one cell with any separator, but only the right one shortens it.
bool is_finer(const Cells& a, const Cells& b) {
    return a.size() != b.size() ? a.size() > b.size() : a[0].size() < b[0].size();
}

// Returns the first of the first `rows` rows that `is_header` accepts. The separator is whichever
// of tab, comma and semicolon splits that row most finely.
std::optional<TableHeader> find_header(std::string_view bytes, std::size_t rows,
                                       const std::function<bool(const Cells&)>& is_header) {
    std::optional<TableHeader> best;
    for (const char separator : {'\t', ',', ';'}) {
        CsvReader reader(bytes, separator);
        try {
            for (std::size_t row = 0; row < rows && reader.next(); ++row) {
                if (reader.cells().size() > kMostColumns || !is_header(reader.cells())) continue;
                if (!best || is_finer(reader.cells(), best->reader.cells()))
                    best = TableHeader{reader, row};
                break;
            }
        } catch (const InputError&) {
            continue;  // The quotes do not fit this separator.
        }
    }
    return best;
}

// Prefers the exact name to one in another letter case.
std::optional<std::size_t> find_column(const Cells& names, const std::string& name) {
    auto found = std::ranges::find(names, name);
    if (found == names.end()) found = std::ranges::find(names, key_of_column(name), key_of_column);
    if (found == names.end()) return std::nullopt;
    return static_cast<std::size_t>(found - names.begin());
}

class Table {
  public:
    // `main` is the column of the files, or of the whole values, if the table has one.
    Table(const TableHeader& header, const TableRequest& request, std::optional<std::size_t> main)
        : reader_(header.reader), request_(request), names_(reader_.cells()), main_(main) {
        reader_.mark_header();
        if (header.rows_above > 0)
            notes_.push_back(fmt::format("skipped {} above the header in line {}",
                                         count_of(header.rows_above, "row"), reader_.line()));
        in_context(fmt::format("line {}", reader_.line()), [&] { choose_columns(); });
    }

    // A table with no other key than the file gives the same entries as a list of its paths.
    ParsedList read(std::string_view bytes) {
        const bool is_of_paths = main_ && has_files() && columns_.size() == 1;
        ParsedList list = is_of_paths ? read_paths(bytes) : read_values();
        if (list.entries.size() == 0) throw InputError("has no entries below its header");
        if (blank_rows_ > 0)
            warnings_.push_back(fmt::format(
                "skipped {} with nothing in the column {}, from line {}",
                count_of(blank_rows_, "row"), brief(names_[main_.value_or(0)]), first_blank_line_));
        if (reader_.doubtful_comment() > 0)
            warnings_.push_back(fmt::format(
                "line {}: starts with #, so it is skipped as a comment; if it is a row, put its "
                "first cell in quotes",
                reader_.doubtful_comment()));
        list.notes = notes_;
        list.warnings.insert(list.warnings.end(), warnings_.begin(), warnings_.end());
        return list;
    }

  private:
    bool has_files() const { return !request_.target.file_key.empty(); }

    void choose_columns() {
        const EntryTarget& target = request_.target;
        const bool has_keys = !main_ || has_files();
        if (main_ && has_files()) {
            columns_.push_back(column_within(*target.owner, *main_, target.file_key).value());
            columns_[0].name = names_[*main_];
        } else if (main_) {
            columns_.push_back({*main_, names_[*main_], {}, target.rule});
        }
        std::vector<std::string> ignored;
        for (std::size_t i = 0; i < names_.size(); ++i) {
            if (i == main_ || names_[i].empty()) continue;
            if (main_ && names_[i] == names_[*main_]) refuse_both(names_[*main_], names_[i]);
            auto column = has_keys ? column_within(*target.owner, i, names_[i]) : std::nullopt;
            if (column && (request_.column.empty() || column->path != columns_[0].path)) {
                add(std::move(*column));
                continue;
            }
            ignored.push_back(brief(names_[i]));
            if (has_keys && !column) warn_if_misspelled(names_[i]);
        }
        if (!ignored.empty())
            notes_.push_back(fmt::format("ignored {}: {}", count_of(ignored.size(), "column"),
                                         fmt::join(ignored, ", ")));
    }

    [[noreturn]] static void refuse_both(const std::string& first, const std::string& second) {
        throw InputError(fmt::format("the columns {} and {} set the same key; rename one of them",
                                     brief(first), brief(second)));
    }

    void add(TableColumn column) {
        for (const TableColumn& other : columns_) {
            if (starts_with(other.path, column.path) || starts_with(column.path, other.path))
                refuse_both(other.name, column.name);
        }
        columns_.push_back(std::move(column));
    }

    void warn_if_misspelled(const std::string& name) {
        const std::string hint =
            suggestion(name, field_names(alternative_for(*request_.target.owner, Json::object())));
        // Names of two letters, such as "id" and "up", are too short to compare.
        if (name.size() > 2 && hint.starts_with("; did you mean"))
            warnings_.push_back("the column " + brief(name) + " is not a key" + hint);
    }

    // Moves to the next row that holds an entry.
    bool next_row() {
        while (reader_.next()) {
            const Cells& cells = reader_.cells();
            if (cells == names_) continue;  // Tables that were joined repeat their header.
            if (cells.size() > names_.size())
                throw InputError(fmt::format(
                    "line {}: has {} cells, but the header has {}; put a cell that holds the "
                    "separator in quotes",
                    reader_.line(), cells.size(), names_.size()));
            if (!main_ || !cell(*main_).empty()) return true;
            if (blank_rows_++ == 0) first_blank_line_ = reader_.line();
        }
        return false;
    }

    const std::string& cell(std::size_t column) const {
        static const std::string empty;
        return column < reader_.cells().size() ? reader_.cells()[column] : empty;
    }

    ParsedList read_paths(std::string_view bytes) {
        std::deque<std::string> paths;
        std::vector<ListLine> cells;
        while (next_row())
            cells.push_back({paths.emplace_back(cell(columns_[0].index)), reader_.line()});
        return path_entries(cells, request_.paths, bytes);
    }

    Json entry_of_row() const {
        Json entry = Json::object();
        for (const TableColumn& column : columns_) {
            if (cell(column.index).empty()) continue;
            Json* value = &entry;
            for (const std::string& key : column.path) value = &(*value)[key];
            *value = column.value(cell(column.index), request_.paths);
        }
        return entry;
    }

    ParsedList read_values() {
        std::string lines;
        std::set<std::uint64_t> signatures;
        std::vector<std::size_t> examples;
        for (std::size_t index = 0; next_row(); ++index) {
            try {
                Json entry = entry_of_row();
                if (signatures.insert(request_.signature(entry)).second) examples.push_back(index);
                EntryList::append_json(lines, std::move(entry));
            } catch (const InputError& error) {
                throw InputError(fmt::format("line {}: {}", reader_.line(), error.what()));
            } catch (const Json::type_error&) {  // The library checks the encoding as it writes.
                throw InputError(
                    fmt::format("line {}: is not UTF-8. {}", reader_.line(), kEncodingAdvice));
            }
        }
        return {{EntryList::Form::json, std::move(lines)}, examples};
    }

    CsvReader reader_;
    const TableRequest& request_;
    Cells names_;
    std::optional<std::size_t> main_;
    std::vector<TableColumn> columns_;  // The main column comes first.
    std::vector<std::string> notes_, warnings_;
    std::size_t blank_rows_ = 0, first_blank_line_ = 0;
};

// Returns the first column whose cell looks like the path of a listed file.
std::optional<std::size_t> column_of_paths(const Cells& cells, const ListedPaths& paths) {
    for (std::size_t i = 0; i < cells.size(); ++i) {
        if (paths.has_extension(cells[i])) return i;
    }
    return std::nullopt;
}

// Returns true if the first line is one path. A file's name may hold a comma.
bool starts_with_path(std::string_view bytes, const TableHeader& first, const ListedPaths& paths) {
    std::string_view line;
    for (std::size_t i = 0; i < first.reader.line(); ++i) line = trim(take_line(bytes));
    return paths.has_extension(line) &&
           (first.reader.cells().size() == 1 || paths.exists(paths.entry(line)));
}

// Returns true if the row is a word that names no file, and the next row is a single path.
bool is_above_paths(const TableHeader& first, const ListedPaths& paths) {
    CsvReader second = first.reader;
    return paths.is_heading(first.reader.cells()[0]) && second.next() &&
           second.cells().size() == 1 && paths.has_extension(second.cells()[0]);
}

// Reads a table whose header lacks the main column. It may still set other keys.
ParsedList read_without_main_column(std::string_view bytes, const TableHeader& first,
                                    const TableRequest& request, const std::string& wanted) {
    const Cells& names = first.reader.cells();
    const std::string line = fmt::format("line {}: ", first.reader.line());
    if (column_of_paths(names, request.paths))
        throw InputError(fmt::format(
            "{}the table has no header; add a first row that names the columns, with {} above the "
            "paths",
            line, brief(wanted)));
    if (!std::ranges::all_of(names, is_utf8))
        throw InputError(line + "is not UTF-8. " + kEncodingAdvice);
    CsvReader second = first.reader;
    second.next();
    const std::optional<std::size_t> files = column_of_paths(second.cells(), request.paths);
    const auto is_key = [&](const std::string& name) {
        return column_within(*request.target.owner, 0, name).has_value();
    };
    if (request.column.empty() && !files && request.target.owner == request.target.rule &&
        std::ranges::any_of(names, is_key))
        return Table(first, request, std::nullopt).read(bytes);
    const std::string remedy =
        files && *files < names.size()
            ? fmt::format(R"(; if the paths are in {0}, add "column": {0})", brief(names[*files]))
            : R"(; name the right one with "column")" + suggestion(wanted, names);
    throw InputError(line + "the table has no column named " + brief(wanted) + remedy);
}

}  // namespace

std::optional<ParsedList> parse_table(std::string_view bytes, const TableRequest& request,
                                      bool is_declared) {
    const EntryTarget& target = request.target;
    const bool has_files = !target.file_key.empty();
    if (!is_declared && !has_files) return std::nullopt;
    // The parser of plain lists explains an empty or a binary file.
    const auto first = find_header(bytes, 1, [](const Cells& /*cells*/) { return true; });
    if (!first || (request.column.empty() && starts_with_path(bytes, *first, request.paths)) ||
        bytes.find('\0') != std::string_view::npos)
        return std::nullopt;

    const std::string own_key = has_files ? "file" : target.key;
    const std::string& wanted = request.column.empty() ? own_key : request.column;
    const auto main_of = [&](const Cells& cells) {
        const std::optional<std::size_t> found = find_column(cells, wanted);
        return found || !has_files || !request.column.empty() ? found
                                                              : find_column(cells, target.file_key);
    };
    const auto header =
        find_header(bytes, is_declared ? kMostRowsToHeader : 1, [&](const Cells& cells) {
            return (is_declared || cells.size() > 1) && main_of(cells).has_value();
        });
    if (header) return Table(*header, request, main_of(header->reader.cells())).read(bytes);

    const Cells& names = first->reader.cells();
    const bool is_one_key = column_within(*target.owner, 0, names[0]).has_value();
    const bool takes_text = has_type_of(*target.rule, Json("")) && !has_files;
    if (!is_declared) return std::nullopt;
    if (request.column.empty() && names.size() == 1 && !is_one_key) {
        // The only column holds the paths, whatever its name. If the first row is itself a path,
        // then empty cells follow it, and the table lacks a header.
        if (request.paths.has_extension(names[0]))
            return read_without_main_column(bytes, *first, request, wanted);
        if (!is_above_paths(*first, request.paths)) return std::nullopt;
        return Table(*first, request, 0).read(bytes);
    }
    if (!takes_text || !request.column.empty())
        return read_without_main_column(bytes, *first, request, wanted);
    // A name may hold a comma, so this may be a plain list after all.
    ParsedList list = parse_path_list(bytes, std::nullopt);
    list.warnings.push_back(fmt::format(
        R"(has no column named {}, so each whole line is an entry; if it is a table, name its column with "column")",
        brief(wanted)));
    return list;
}

}  // namespace raymill
