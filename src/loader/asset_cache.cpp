#include "loader/asset_cache.h"

#include <algorithm>
#include <limits>
#include <set>
#include <utility>

#include "assets/shapes.h"
#include "base/profile_range.h"

namespace raymill {
namespace {

// Loads that nobody waits for yet stop starting once this much is loaded and not collected.
constexpr std::uint64_t kMostBytesAhead = 512 << 20;

// An entry is taken to cost this much besides its arrays, which bounds how many there can be.
constexpr std::size_t kEntryBytes = 256 << 10;

template <class... Values>
std::size_t bytes_in(const std::vector<Values>&... arrays) {
    return (... + (arrays.size() * sizeof(Values)));
}

std::size_t bytes_of(const LoadedTexture& texture) { return bytes_in(texture.image.values); }
std::size_t bytes_of(const EnvironmentMap& map) { return map.bytes(); }

std::size_t bytes_of(const PreparedAsset& asset) {
    std::set<const PreparedMesh*> meshes;
    for (const PreparedAsset::Part& part : asset.parts) meshes.insert(part.mesh.get());
    std::size_t bytes = bytes_in(asset.parts, asset.materials, asset.part_slots);
    for (const PreparedMesh* mesh : meshes) bytes += mesh->bytes();
    for (const SharedImage& image : asset.images) bytes += image ? bytes_in(image->values) : 0;
    return bytes;
}

struct LoadResult {
    std::shared_ptr<const LoadedFile> file;
    std::exception_ptr failure;
    bool is_bad = false;
    bool blames_materials = false;
    std::uint64_t bytes = 0;
};

LoadResult try_to_load(const AssetCache::Loader& loader, const LoadRequest& request,
                       const std::stop_token& stop) {
    const ProfileRange range("load file");
    try {
        auto file =
            std::make_shared<const LoadedFile>(loader ? loader(request, stop) : load_file(request));
        const std::size_t bytes =
            std::visit([](const auto& each) { return bytes_of(each); }, *file);
        return {std::move(file), nullptr, false, false, bytes + kEntryBytes};
    } catch (const MaterialError&) {
        return {nullptr, std::current_exception(), true, request.options.materials};
    } catch (const InputError&) {
        return {nullptr, std::current_exception(), true};
    } catch (const std::bad_alloc&) {
        return {nullptr, std::make_exception_ptr(InputError("does not fit in memory")), true,
                request.options.materials};
    } catch (...) {
        return {nullptr, std::current_exception(), false};
    }
}

}  // namespace

AssetCache::AssetCache(LoadOptions options, Loader loader, CacheLimits limits)
    : options_(std::move(options)), loader_(std::move(loader)), limits_(limits) {}

// All threads are told to stop before the first is joined.
AssetCache::~AssetCache() {
    for (std::jthread& thread : threads_) thread.request_stop();
}

void AssetCache::set_limits(CacheLimits limits) {
    Evicted evicted;
    const std::lock_guard lock(mutex_);
    limits_ = limits;
    evict_excess(evicted);
    may_load_.notify_all();
}

CacheLimits AssetCache::limits() const {
    const std::lock_guard lock(mutex_);
    return limits_;
}

AssetCache::Statistics AssetCache::statistics() const {
    const std::lock_guard lock(mutex_);
    return statistics_;
}

AssetCache::Future AssetCache::request_mesh(const std::filesystem::path& path, InputFile::Use use,
                                            const PrepareOptions& needs, bool with_materials) {
    LoadRequest mesh{LoadRequest::Kind::mesh, path, options_, needs};
    mesh.options.materials = with_materials;
    mesh.options.animations = needs.animation.has_value();
    return request(mesh, use);
}

AssetCache::Future AssetCache::request_texture(const std::filesystem::path& path,
                                               InputFile::Use use) {
    return request({LoadRequest::Kind::texture, path, {}, {}}, use);
}

AssetCache::Future AssetCache::request_environment(const std::filesystem::path& path,
                                                   InputFile::Use use) {
    return request({LoadRequest::Kind::map, path, {}, {}}, use);
}

std::shared_ptr<const PreparedAsset> AssetCache::shape(Shape shape, const PrepareOptions& needs) {
    const std::lock_guard lock(shapes_mutex_);
    auto& asset = shapes_[{shape, needs}];
    if (!asset)
        asset = std::make_shared<PreparedAsset>(prepare_asset(Asset::of(make_shape(shape)), needs));
    return asset;
}

AssetCache::Key AssetCache::key_of(const LoadRequest& request) {
    return {request.kind, request.path.native(), request.options.materials, request.needs};
}

AssetCache::Future AssetCache::request(const LoadRequest& request, InputFile::Use use) {
    std::unique_lock lock(mutex_);
    const auto [found, is_new] = entries_.try_emplace(key_of(request));
    Entry& entry = found->second;
    if (is_new) entry.request = request;
    entry.use = std::min(entry.use, use);
    if (entry.state == Entry::State::absent) enqueue(entry);
    if (entry.state == Entry::State::ready) ready_.splice(ready_.end(), ready_, entry.place);
    ++entry.futures;
    lock.unlock();

    Future future;
    future.cache_ = this;
    future.entry_ = {&entry, [this](Entry* released) { release(*released); }};
    return future;
}

std::shared_ptr<const LoadedFile> AssetCache::wait_for(Entry& entry) {
    std::unique_lock lock(mutex_);
    while (entry.state != Entry::State::ready && entry.state != Entry::State::failed) {
        if (entry.state == Entry::State::absent) enqueue(entry);
        if (entry.state == Entry::State::queued && !std::exchange(entry.is_awaited, true)) {
            std::erase(queue_, &entry);
            queue_.push_front(&entry);
            may_load_.notify_all();
        }
        const ProfileRange range("wait for file");
        loaded_.wait(lock);
    }
    if (entry.failure) std::rethrow_exception(entry.failure);
    if (!std::exchange(entry.is_delivered, true)) {
        undelivered_bytes_ -= entry.bytes;
        statistics_.delivered_bytes += entry.bytes;
        may_load_.notify_all();
    }
    ready_.splice(ready_.end(), ready_, entry.place);
    return entry.file;
}

void AssetCache::release(Entry& entry) {
    Evicted evicted;
    const std::lock_guard lock(mutex_);
    --entry.futures;
    forget_if_unwanted(entry, evicted);
    evict_excess(evicted);
}

void AssetCache::run_loads(const std::stop_token& stop) {
    for (;;) {
        Evicted evicted;
        std::unique_lock lock(mutex_);
        may_load_.wait(lock, stop, [&] { return next_to_load() != nullptr; });
        if (stop.stop_requested()) return;
        Entry& entry = *next_to_load();
        queue_.erase(std::ranges::find(queue_, &entry));

        LoadResult result;
        if (const Entry* bad = known_failure(entry)) {
            result = {nullptr, bad->failure, true, bad->blames_materials};
        } else {
            entry.state = Entry::State::loading;
            ++loading_;
            lock.unlock();
            result = try_to_load(loader_, entry.request, stop);
            lock.lock();
            --loading_;
        }

        entry.state = result.file ? Entry::State::ready : Entry::State::failed;
        entry.file = std::move(result.file);
        entry.failure = result.failure;
        entry.is_bad = result.is_bad;
        entry.blames_materials = result.blames_materials;
        entry.bytes = result.bytes;
        if (entry.file) entry.place = ready_.insert(ready_.end(), &entry);
        statistics_.bytes += entry.bytes;
        undelivered_bytes_ += entry.bytes;
        forget_if_unwanted(entry, evicted);
        evict_excess(evicted);
        loaded_.notify_all();
        may_load_.notify_all();
    }
}

void AssetCache::enqueue(Entry& entry) {
    if (threads_.size() < std::min<std::size_t>(limits_.loaders, loading_ + queue_.size() + 1))
        threads_.emplace_back([this](const std::stop_token& stop) { run_loads(stop); });
    queue_.push_back(&entry);
    entry.state = Entry::State::queued;
    entry.is_awaited = entry.is_delivered = false;
    ++statistics_.loads;
    may_load_.notify_one();
}

// A file's entries are neighbours in the map, because a key starts with the kind and the path.
template <class Test>
const AssetCache::Entry* AssetCache::find_of_same_file(const Entry& entry, const Test& test) const {
    const LoadRequest& own = entry.request;
    const Key first{own.kind, own.path.native(), false, PrepareOptions{}};  // the least of the keys
    for (auto next = entries_.lower_bound(first); next != entries_.end(); ++next) {
        const Entry& other = next->second;
        if (other.request.kind != own.kind || other.request.path.native() != own.path.native())
            break;
        if (test(other)) return &other;
    }
    return nullptr;
}

// Returns an entry whose failure shows that this entry would fail too, or null.
const AssetCache::Entry* AssetCache::known_failure(const Entry& entry) const {
    return find_of_same_file(entry, [&](const Entry& other) {
        return other.is_bad && (entry.request.options.materials || !other.blames_materials);
    });
}

// Returns null if no load may start now.
AssetCache::Entry* AssetCache::next_to_load() const {
    if (loading_ >= limits_.loaders) return nullptr;
    const bool has_room = undelivered_bytes_ < std::min(kMostBytesAhead, limits_.bytes / 2);
    const auto is_loading = [](const Entry& other) { return other.state == Entry::State::loading; };
    for (Entry* entry : queue_) {
        if (!entry->is_awaited && !has_room) break;  // Awaited entries come first.
        if (find_of_same_file(*entry, is_loading) == nullptr) return entry;
    }
    return nullptr;
}

void AssetCache::forget_if_unwanted(Entry& entry, Evicted& evicted) {
    if (entry.futures > 0 || entry.state == Entry::State::loading || entry.is_bad) return;
    if (entry.state == Entry::State::ready) {
        if (entry.use == InputFile::Use::transient) return evict(entry, evicted);
        if (!std::exchange(entry.is_delivered, true)) undelivered_bytes_ -= entry.bytes;
        may_load_.notify_all();
        return;
    }
    if (entry.state == Entry::State::queued) std::erase(queue_, &entry);
    entries_.erase(key_of(entry.request));
}

// A Future that still refers to the entry will load the file again.
void AssetCache::evict(Entry& entry, Evicted& evicted) {
    evicted.push_back(std::move(entry.file));
    ready_.erase(entry.place);
    entry.state = Entry::State::absent;
    statistics_.bytes -= entry.bytes;
    if (!entry.is_delivered) {
        undelivered_bytes_ -= entry.bytes;
        may_load_.notify_all();
    }
    if (entry.futures == 0) entries_.erase(key_of(entry.request));
}

// Files that a coming frame has requested go only after all others, or looking ahead could pin a
// whole list.
void AssetCache::evict_excess(Evicted& evicted) {
    for (const bool even_if_requested : {false, true}) {
        for (auto next = ready_.begin();
             next != ready_.end() && statistics_.bytes > limits_.bytes;) {
            Entry& entry = **next++;
            const bool is_idle = entry.is_delivered && entry.file.use_count() == 1;
            if (entry.use == InputFile::Use::cached &&
                (entry.futures == 0 || (even_if_requested && is_idle))) {
                evict(entry, evicted);
                ++statistics_.evictions;
            }
        }
    }
}

}  // namespace raymill
