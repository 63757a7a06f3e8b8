// Sends and receives a loader process's requests and answers.
#pragma once

#include "base/socket_archive.h"
#include "loader/file_loader.h"

namespace raymill {

void pass(SocketArchive& archive, LoadRequest& request);

// Sending an asset releases its images and meshes one by one, so the sender cannot use it again.
void pass(SocketArchive& archive, LoadRequest::Kind kind, LoadedFile& file);

}  // namespace raymill
