#pragma once

#include <mutex>
#include <set>
#include <string>

namespace raymill {

// Prints "raymill: " and the message as one line on standard error, in place of any progress bar.
void print_notice(const std::string& message);

// Prints warnings and the errors of failed frames on standard error, without repeating a message.
// Every rank has a log, since only that rank knows its assets. Any thread may use it.
class Log {
  public:
    void say(const std::string& message);

    // Suppresses a message that another rank prints.
    void take_as_said(const std::string& message) { lasting_.insert(message); }

  private:
    std::mutex mutex_;
    std::set<std::string> lasting_;
    std::set<std::string> recent_;
};

}  // namespace raymill
