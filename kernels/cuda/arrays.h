// The kernels that work on a caller's arrays, so that those need not pass through the host.
#pragma once

#include "kernels/film/float_rows.h"
#include "kernels/film/object_boxes.h"
#include "kernels/lights/environment.h"

struct CUstream_st;

namespace raymill {

constexpr uint32_t kRowSummaries = 1024;

// Converts the rows, and writes kRowSummaries summaries that together cover them.
void launch_convert(CUstream_st* stream, const FloatRows& rows, RowSummary* summaries);

// Writes the sum of the cell weights of each row of a map. Unless `cdfs` is null, it also writes
// each row's CDF and guide table.
void launch_weigh_cells(CUstream_st* stream, const Environment& map, double* row_sums,
                        uint32_t* cdfs, uint32_t* guides);

// Stores each cell's probability in `texels`, which are the map's own.
void launch_cell_probabilities(CUstream_st* stream, const Environment& map, Vec4* texels);

// `boxes` must be zeros.
void launch_object_boxes(CUstream_st* stream, const InstanceImages& images, ObjectBox* boxes);

}  // namespace raymill
