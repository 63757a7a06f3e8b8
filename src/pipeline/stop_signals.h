#pragma once

namespace raymill {

// After this call, SIGINT, SIGTERM and SIGUSR1 set a flag instead of ending the process. A SIGINT
// that follows the first signal by more than half a second does end the process.
void catch_stop_signals();

bool stop_was_signalled();

}  // namespace raymill
