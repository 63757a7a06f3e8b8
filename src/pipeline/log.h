#pragma once

#include <mutex>
#include <set>
#include <string>

namespace raymill {

// Tells the user of warnings and failed frames on standard error, without repeating itself. Any
// rank may speak, since only it knows its assets, and so may any thread.
class Log {
  public:
    void say(const std::string& message);

    // For what another rank says.
    void take_as_said(const std::string& message) { lasting_.insert(message); }

  private:
    std::mutex mutex_;
    std::set<std::string> lasting_;
    std::set<std::string> recent_;
};

}  // namespace raymill
