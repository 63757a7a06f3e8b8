#pragma once

#include <cstdint>
#include <map>
#include <memory>

namespace raymill {

// A device's copies of the host's shared objects. Each is made once and lasts as long as its
// original, so the host's cache alone decides what is kept.
template <class Copy>
class DeviceCache {
  public:
    // `make` returns a Copy.
    template <class Make>
    Copy& of(const std::shared_ptr<const void>& original, const Make& make) {
        const void* address = original.get();
        auto found = copies_.find(address);
        // An address may be used again once its object is gone.
        if (found == copies_.end() || found->second.original.expired()) {
            found = copies_.insert_or_assign(address, Entry{original, make()}).first;
            ++made_;
        }
        found->second.is_idle = false;
        return found->second.copy;
    }

    // Those that are not asked for after this are idle.
    void start_scene() {
        std::erase_if(copies_, [](const auto& entry) { return entry.second.original.expired(); });
        for (auto& entry : copies_) entry.second.is_idle = true;
    }

    void drop_idle() {
        std::erase_if(copies_, [](const auto& entry) { return entry.second.is_idle; });
    }

    void clear() { copies_.clear(); }

    std::uint64_t made() const { return made_; }

  private:
    struct Entry {
        std::weak_ptr<const void> original;
        Copy copy;
        bool is_idle = false;
    };

    std::map<const void*, Entry> copies_;
    std::uint64_t made_ = 0;
};

}  // namespace raymill
