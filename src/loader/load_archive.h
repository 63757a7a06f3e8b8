// Requests to a loader process, and its answers.
#pragma once

#include "base/socket_archive.h"
#include "loader/file_loader.h"

namespace raymill {

void pass(SocketArchive& archive, LoadRequest& request);
void pass(SocketArchive& archive, LoadRequest::Kind kind, LoadedFile& file);

}  // namespace raymill
