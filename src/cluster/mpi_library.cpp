#include "cluster/mpi_library.h"

#include <mpi.h>

#include <array>

#include "base/text.h"

namespace raymill {

std::string describe_mpi_library() {
    std::array<char, MPI_MAX_LIBRARY_VERSION_STRING + 1> banner{};
    int length = 0;
    MPI_Get_library_version(banner.data(), &length);

    // Open MPI goes on after a comma, and MPICH for several lines, which it aligns with tabs.
    std::string_view rest = banner.data();
    rest = rest.substr(0, rest.find_first_of(",\n"));
    std::string name;
    for (std::string_view word = take_word(rest); !word.empty(); word = take_word(rest))
        name.append(name.empty() ? "" : " ").append(word);
    return name;
}

}  // namespace raymill
