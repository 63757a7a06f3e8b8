#pragma once

#include <string>

namespace raymill {

// Returns the text that --version prints, without a final line feed. This function tries to start
// the denoiser, so call it only when the user asks for the version.
std::string version_text();

}  // namespace raymill
