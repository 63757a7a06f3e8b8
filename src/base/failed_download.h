// Recognises what a failed download leaves in place of a file.
#pragma once

#include <string_view>

#include "base/error.h"

namespace raymill {

// Throws an InputError that says what the file is, if it is a web page, a server's error message,
// a Git LFS or git-annex pointer, or an archive. Only the first kilobyte of `bytes` counts.
void refuse_placeholder(std::string_view bytes);

// Counts the zero bytes at the end of a file. A downloader that reserves a file's space first
// leaves them when it is interrupted.
std::size_t count_trailing_zeros(std::string_view bytes);

// Returns the error for a file that has zero bytes in place of some of its data.
InputError zero_bytes_error();

}  // namespace raymill
