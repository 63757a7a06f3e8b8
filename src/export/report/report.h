// Writes one HTML page about a dataset. The C++ code computes the figures, and page.js draws them.
#pragma once

#include <filesystem>

namespace raymill {

struct ReportOptions {
    std::filesystem::path dataset;
    std::filesystem::path output;  // empty for report.html in the dataset
    std::size_t thumbnails = 60;
};

// Returns the page's path.
std::filesystem::path write_report(const ReportOptions& options);

}  // namespace raymill
