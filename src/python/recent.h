#pragma once

#include <cstdint>
#include <map>

namespace raymill {

// Keeps what the last two calls made or used. So a backward pass finds what its forward pass built,
// and an optimiser's stale values do not pile up.
template <class Key, class Value>
class Recent {
  public:
    void start_call() {
        ++call_;
        std::erase_if(entries_, [&](const auto& entry) { return entry.second.call + 2 < call_; });
    }

    template <class Make>
    Value& get(const Key& key, const Make& make) {
        auto found = entries_.find(key);
        if (found == entries_.end()) found = entries_.emplace(key, Entry{make(), 0}).first;
        found->second.call = call_;
        return found->second.value;
    }

  private:
    struct Entry {
        Value value;
        std::uint64_t call;
    };

    std::map<Key, Entry> entries_;
    std::uint64_t call_ = 0;
};

}  // namespace raymill
