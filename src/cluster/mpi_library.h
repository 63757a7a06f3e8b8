#pragma once

#include <string>

namespace raymill {

// The name and version of the MPI library that this process has loaded. It does not start MPI.
std::string describe_mpi_library();

}  // namespace raymill
