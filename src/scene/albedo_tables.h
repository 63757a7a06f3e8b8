#pragma once

#include "kernels/material/albedo_tables.h"

namespace raymill {

// Defined in a source file that tabulate_albedo.cpp writes during the build.
extern const AlbedoTables kAlbedoTables;

}  // namespace raymill
