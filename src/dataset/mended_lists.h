// With --retry-failed, a list file that the user has mended replaces the dataset's copy, provided
// that no finished frame would change.
#pragma once

#include <filesystem>

#include "job/job.h"

namespace raymill {

// `job` has read its list files afresh. If they can replace the dataset's, this marks the changed
// ones for open_dataset and returns nullopt. Otherwise it returns the reason and the remedy. It
// writes nothing.
std::optional<std::string> adopt_mended_lists(const std::filesystem::path& dataset, Job& job);

}  // namespace raymill
