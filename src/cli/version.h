#pragma once

#include <string>

namespace raymill {

// What --version prints, with no line feed at its end. It tries to start the denoiser, so call it
// only when asked.
std::string version_text();

}  // namespace raymill
