#pragma once

namespace raymill {

// From now on SIGINT, SIGTERM and SIGUSR1 are noted instead of ending the process. A later SIGINT
// does end it.
void catch_stop_signals();

bool stop_was_signalled();

}  // namespace raymill
