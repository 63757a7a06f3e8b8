#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <list>
#include <map>
#include <mutex>
#include <thread>
#include <tuple>

#include "base/error.h"
#include "loader/file_loader.h"
#include "model/scene_description.h"

namespace raymill {

struct CacheLimits {
    // Devices keep a copy of what the cache holds, so this bounds their memory too.
    std::uint64_t bytes = std::uint64_t{2} << 30;
    unsigned loaders = 1;  // the most loads at once
};

// Loads meshes, textures and environment maps in the background, and keeps them for later scenes.
// Any thread may call.
//
// Beyond its size limit, the cache evicts the least recently used files that no scene is using. A
// pinned file is never evicted, so all frames see one version of it. A transient file goes as soon
// as no Future refers to it.
//
// A mesh file has an entry for each way in which it is prepared. Those entries load one at a time
// and share a failure, so a bad file is read once. Only after a MaterialError is the file read
// again, for the entries that need no materials.
class AssetCache {
    struct Entry;

  public:
    // Throws an InputError if the file is at fault. The token asks it to give up.
    using Loader = std::function<LoadedFile(const LoadRequest&, const std::stop_token&)>;

    // A file that was requested. It must not outlive the cache.
    class Future {
      public:
        // Waits for the file. The message of an InputError starts with `where`.
        template <class Value>
        std::shared_ptr<const Value> get(const std::string& where) const {
            const auto file = in_context(where, [&] { return cache_->wait_for(*entry_); });
            return {file, &std::get<Value>(*file)};
        }

        // Futures of one file are equal.
        bool operator<(const Future& other) const { return entry_ < other.entry_; }

      private:
        friend AssetCache;
        AssetCache* cache_ = nullptr;
        std::shared_ptr<Entry> entry_;  // its deleter tells the cache, which owns the entry
    };

    // Without a loader, files are loaded in this process.
    explicit AssetCache(LoadOptions options = {}, Loader loader = {}, CacheLimits limits = {});
    AssetCache(const AssetCache&) = delete;
    AssetCache& operator=(const AssetCache&) = delete;
    ~AssetCache();

    void set_limits(CacheLimits limits);
    CacheLimits limits() const;

    // Each returns at once. Loads start in the order of their requests.
    Future request_mesh(const std::filesystem::path& path, InputFile::Use use,
                        const PrepareOptions& needs, bool with_materials);
    Future request_texture(const std::filesystem::path& path, InputFile::Use use);
    Future request_environment(const std::filesystem::path& path, InputFile::Use use);

    // Built-in shapes are prepared on the calling thread, once each.
    std::shared_ptr<const PreparedAsset> shape(Shape shape, const PrepareOptions& needs);

    struct Statistics {
        std::uint64_t loads = 0;            // that were queued so far
        std::uint64_t evictions = 0;        // for lack of room
        std::uint64_t bytes = 0;            // that the cache holds now
        std::uint64_t delivered_bytes = 0;  // of all loads whose result was collected
    };
    Statistics statistics() const;

  private:
    using Key = std::tuple<LoadRequest::Kind, std::string, bool, PrepareOptions>;
    using Evicted = std::vector<std::shared_ptr<const LoadedFile>>;  // to free outside the lock

    struct Entry {
        enum class State { absent, queued, loading, ready, failed };

        LoadRequest request;
        InputFile::Use use = InputFile::Use::transient;
        State state = State::absent;
        std::size_t futures = 0;
        bool is_awaited = false;        // a thread is blocked on the load
        bool is_delivered = false;      // a thread has collected the load's result
        bool is_bad = false;            // the failure is the file's own fault
        bool blames_materials = false;  // the file might load without its materials

        std::shared_ptr<const LoadedFile> file;
        std::exception_ptr failure;
        std::uint64_t bytes = 0;
        std::list<Entry*>::iterator place;  // in ready_
    };

    static Key key_of(const LoadRequest& request);
    Future request(const LoadRequest& request, InputFile::Use use);
    std::shared_ptr<const LoadedFile> wait_for(Entry& entry);
    void release(Entry& entry);
    void run_loads(const std::stop_token& stop);

    // These need the lock.
    void enqueue(Entry& entry);
    template <class Test>
    const Entry* find_of_same_file(const Entry& entry, const Test& test) const;
    const Entry* known_failure(const Entry& entry) const;
    Entry* next_to_load() const;
    void forget_if_unwanted(Entry& entry, Evicted& evicted);
    void evict(Entry& entry, Evicted& evicted);
    void evict_excess(Evicted& evicted);

    LoadOptions options_;
    Loader loader_;

    mutable std::mutex mutex_;
    std::condition_variable_any may_load_, loaded_;
    CacheLimits limits_;
    std::map<Key, Entry> entries_;
    std::deque<Entry*> queue_;
    std::list<Entry*> ready_;  // the least recently used comes first
    Statistics statistics_;
    std::uint64_t undelivered_bytes_ = 0;
    std::size_t loading_ = 0;

    std::mutex shapes_mutex_;
    std::map<std::pair<Shape, PrepareOptions>, std::shared_ptr<const PreparedAsset>> shapes_;

    std::vector<std::jthread> threads_;
};

}  // namespace raymill
