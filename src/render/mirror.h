#pragma once

#include <cstdint>
#include <map>
#include <memory>

namespace raymill {

// A device's copies of the host's shared objects. Each is made once and lasts as long as its
// original, so the host's cache alone decides what is kept.
template <class Copy>
class Mirror {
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
        return found->second.copy;
    }

    void drop_orphans() {
        std::erase_if(copies_, [](const auto& entry) { return entry.second.original.expired(); });
    }

    void clear() { copies_.clear(); }
    std::size_t size() const { return copies_.size(); }
    std::uint64_t made() const { return made_; }

  private:
    struct Entry {
        std::weak_ptr<const void> original;
        Copy copy;
    };

    std::map<const void*, Entry> copies_;
    std::uint64_t made_ = 0;
};

}  // namespace raymill
