#include "job/lists/entry_list.h"

#include <doctest/doctest.h>

#include <string>
#include <vector>

namespace raymill {
namespace {

TEST_CASE("a path that holds line feeds stays one entry of a list") {
    const std::vector<std::string> paths = {"a.obj", "\nb\n\nc.obj\n", "\n", "d.obj"};
    std::string lines;
    for (const std::string& path : paths) EntryList::append_path(lines, path);

    const EntryList entries(EntryList::Form::paths, lines);
    REQUIRE(entries.size() == paths.size());
    for (std::size_t i = 0; i < paths.size(); ++i) CHECK(entries.key(i) == paths[i]);
}

}  // namespace
}  // namespace raymill
