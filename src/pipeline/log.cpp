#include "pipeline/log.h"

#include <iostream>

#include "pipeline/progress.h"

namespace raymill {

void print_notice(const std::string& message) {
    const std::string wipe_bar = terminal_columns() > 0 ? "\r\x1b[K" : "";
    std::cerr << wipe_bar + "raymill: " + message + '\n';
}

void Log::say(const std::string& message) {
    constexpr std::size_t kMostRemembered = 4096;
    const std::lock_guard lock(mutex_);
    if (recent_.size() == kMostRemembered) recent_.clear();
    if (lasting_.contains(message) || !recent_.insert(message).second) return;
    print_notice(message);
}

}  // namespace raymill
