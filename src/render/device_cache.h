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
    // Returns null if there is no copy yet.
    std::shared_ptr<Copy> find(const std::shared_ptr<const void>& original) const {
        const auto found = copies_.find(original.get());
        // An address may be used again once its object is gone.
        return found == copies_.end() || found->second.original.expired() ? nullptr
                                                                          : found->second.copy;
    }

    void add(const std::shared_ptr<const void>& original, std::shared_ptr<Copy> copy) {
        copies_.insert_or_assign(original.get(), Entry{original, std::move(copy)});
    }

    void drop_expired() {
        std::erase_if(copies_, [](const auto& entry) { return entry.second.original.expired(); });
    }

    // Drops the copies that no scene on the device is using.
    void drop_idle() {
        std::erase_if(copies_,
                      [](const auto& entry) { return entry.second.copy.use_count() == 1; });
    }

  private:
    struct Entry {
        std::weak_ptr<const void> original;
        std::shared_ptr<Copy> copy;
    };

    std::map<const void*, Entry> copies_;
};

}  // namespace raymill
