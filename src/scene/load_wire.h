// Requests to a loader process, and its answers.
#pragma once

#include "base/wire.h"
#include "scene/file_loader.h"

namespace raymill {

void pass(Wire& wire, LoadRequest& request);
void pass(Wire& wire, LoadRequest::Kind kind, LoadedFile& file);

}  // namespace raymill
