#include <latch>
#include <utility>

#include "job/sampling/randomness.h"
#include "loader/asset_cache.h"
#include "support/check.h"
#include "support/files.h"

namespace raymill::test {
namespace {

using Use = InputFile::Use;

constexpr std::uint64_t kMebibyte = 1 << 20;

// Every file is a texture of 1 MiB whose hash is its name. The file "13" is bad.
class CountingCache {
  public:
    explicit CountingCache(
        CacheLimits limits, std::function<void()> on_load = [] {})
        : on_load_(std::move(on_load)),
          cache(
              {},
              [this](const LoadRequest& request, const std::stop_token&) { return load(request); },
              limits) {}

    AssetCache::Future request(std::uint64_t file, Use use = Use::cached) {
        return cache.request_texture(std::to_string(file), use);
    }
    void use(std::uint64_t file, Use use = Use::cached) {
        CHECK(request(file, use).get<LoadedTexture>("file")->hash == file);
    }
    int reads(std::uint64_t file) const { return reads_.at(file); }

  private:
    LoadedFile load(const LoadRequest& request) {
        const std::uint64_t file = std::stoull(request.path);
        ++reads_.at(file);
        on_load_();
        if (file == 13) throw InputError("is bad");
        return LoadedTexture{ByteImage(512, 512), file};
    }

    std::function<void()> on_load_;
    std::array<std::atomic<int>, 32> reads_{};

  public:
    AssetCache cache;
};

TEST_CASE("requests return at once, and their files load side by side") {
    // No load can end before all four have begun, and the last request has returned.
    std::latch all_begun(5);
    CountingCache files({.loaders = 4}, [&] { all_begun.arrive_and_wait(); });
    std::vector<AssetCache::Future> futures;
    for (std::uint64_t file = 0; file < 8; ++file) futures.push_back(files.request(file % 4));
    all_begun.count_down();
    for (std::uint64_t file = 0; file < 8; ++file)
        CHECK(futures[file].get<LoadedTexture>("")->hash == file % 4);
    CHECK(files.cache.statistics().loads == 4);
}

TEST_CASE("a full cache evicts the least recently used file, and never a pinned one") {
    CountingCache files({.bytes = 4 * kMebibyte});  // room for three, with their overhead
    files.use(0, Use::pinned);
    for (const std::uint64_t file : {1u, 2u, 1u, 3u, 1u, 2u}) files.use(file);
    files.use(0, Use::pinned);
    CHECK(std::array{files.reads(0), files.reads(1), files.reads(2), files.reads(3)} ==
          std::array{1, 1, 2, 1});
    CHECK(files.cache.statistics().bytes <= 4 * kMebibyte);
}

TEST_CASE("a transient file goes with its last future") {
    CountingCache files({});
    std::optional future = files.request(1, Use::transient);
    const std::weak_ptr texture = future->get<LoadedTexture>("");
    CHECK_FALSE(texture.expired());
    future.reset();
    CHECK(texture.expired());
    CHECK(files.cache.statistics().bytes == 0);
}

TEST_CASE("a bad file is read once, and each user's error names its own place") {
    CountingCache files({.bytes = 0});
    for (const std::string where : {"here", "there"}) {
        CHECK(refusal([&] { files.request(13, Use::transient).get<LoadedTexture>(where); }) ==
              where + ": is bad");
        files.use(1);
    }
    CHECK(files.reads(13) == 1);
}

TEST_CASE("a bad mesh is read once, however it is to be prepared") {
    const Scratch scratch;
    std::atomic<int> reads = 0;
    AssetCache cache({.strict = true},
                     [&](const LoadRequest& request, const std::stop_token&) {
                         ++reads;
                         return load_file(request);
                     },
                     {.loaders = 4});
    // Returns the errors of a flat and a smooth request with materials, and then of those without.
    const auto errors_of = [&](const std::string& name, const std::string& text) {
        const std::filesystem::path path = scratch.write(name, text);
        std::vector<AssetCache::Future> futures;
        for (const bool materials : {true, false}) {
            for (const bool smooth : {false, true})
                futures.push_back(cache.request_mesh(path, Use::cached, {smooth}, materials));
        }
        std::vector<std::string> errors(futures.size());
        for (std::size_t i = 0; i < futures.size(); ++i) {
            try {
                futures[i].get<PreparedAsset>("mesh");
            } catch (const InputError& error) {
                errors[i] = error.what();
            }
        }
        return errors;
    };

    for (const std::string& error : errors_of("empty.obj", "")) CHECK(error == "mesh: is empty");
    CHECK(reads.exchange(0) == 1);

    // A fault in the materials must not fail the objects that have a material of their own.
    const std::vector<std::string> errors =
        errors_of("lost.obj", "mtllib lost.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
    CHECK(errors[0] == has("lost.mtl"));
    CHECK(errors == std::vector<std::string>{errors[0], errors[0], "", ""});
    CHECK(reads == 3);
}

TEST_CASE("a failure of the machine is not held against the file") {
    bool is_broken = true;
    CountingCache files({}, [&] {
        if (std::exchange(is_broken, false)) throw RunError("no process");
    });
    CHECK(failure([&] { files.use(1); }) == "no process");
    files.use(1);
}

TEST_CASE("looking far ahead keeps the cache within its size, but for the loads in flight") {
    constexpr std::uint64_t kSize = 6 * kMebibyte;
    CountingCache files({kSize, 2});
    RandomStream random(3);
    std::vector<std::pair<std::uint64_t, AssetCache::Future>> coming;
    for (int i = 0; i < 200; ++i) {
        const std::uint64_t file = random.bits() % 12;
        coming.emplace_back(file, files.request(file));
    }
    for (const auto& [file, future] : coming) {
        CHECK(future.get<LoadedTexture>("")->hash == file);
        CHECK(files.cache.statistics().bytes <= kSize + 3 * kMebibyte);
    }
}

TEST_CASE("a cache that is destroyed interrupts its loads") {
    std::latch has_begun(1);
    bool was_told = false;
    {
        AssetCache cache({}, [&](const LoadRequest&, const std::stop_token& stop) -> LoadedFile {
            has_begun.count_down();
            while (!stop.stop_requested()) std::this_thread::yield();
            was_told = true;
            throw Interrupted();
        });
        const AssetCache::Future future = cache.request_texture("endless", Use::pinned);
        has_begun.wait();
    }
    CHECK(was_told);
}

}  // namespace
}  // namespace raymill::test
