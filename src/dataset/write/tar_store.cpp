#include "dataset/write/tar_store.h"

#include <nlohmann/json.hpp>
#include <set>

#include "base/file.h"
#include "base/text.h"
#include "dataset/tar_file.h"

namespace raymill {
namespace fs = std::filesystem;
namespace {

using Sample = nlohmann::ordered_json;

// Splits a record before its "files" key. Packing changes only the keys from there on, and parsing
// the whole record would slow down small frames.
struct SplitRecord {
    std::string_view head;
    Sample tail;

    explicit SplitRecord(const std::string& record) {
        const std::size_t key = record.rfind(R"(,"files":{)");
        const std::size_t start = key == std::string::npos ? 0 : key;
        head = std::string_view(record).substr(0, start + 1);
        tail = Sample::parse('{' + record.substr(start + 1));
    }

    std::string with(const Sample& other_tail) const {
        return std::string(head).append(other_tail.dump(), 1);
    }
};

// The frames of a tar as it was before this run.
class EarlierTar {
  public:
    EarlierTar(const fs::path& path, const Layout& layout, std::uint64_t number) : layout_(layout) {
        if (!fs::exists(path)) return;
        std::vector<TarMember> members;
        try {
            members = list_members(file_.emplace(path, DiskFile::Mode::read));
        } catch (const StaleFile&) {
            was_replaced_ = true;
        }
        for (const TarMember& member : members) {
            members_.emplace(member.name, member);
            const auto id =
                parse_number<std::uint64_t>(member.name.substr(0, member.name.find('.')));
            if (id && layout.tar_of(*id) == number)
                schedule_indices_.insert(layout.order.schedule_index_of(*id));
        }
    }

    // Removes and returns the next frame below `schedule_index`. Damaged frames are skipped.
    std::optional<StagedFrame> take_below(std::uint64_t schedule_index) {
        while (!schedule_indices_.empty() && *schedule_indices_.begin() < schedule_index) {
            if (auto frame = read(layout_.order.id_at(
                    schedule_indices_.extract(schedule_indices_.begin()).value())))
                return frame;
        }
        return std::nullopt;
    }

    void forget(std::uint64_t schedule_index) { schedule_indices_.erase(schedule_index); }

    // On NFS, the frames cannot be read once another host has replaced the tar.
    bool was_replaced() const { return was_replaced_; }

  private:
    std::string bytes_of(const std::string& name) {
        if (!members_.contains(name)) return "";
        try {
            return file_->read_at(members_.at(name).offset, members_.at(name).size);
        } catch (const StaleFile&) {
            was_replaced_ = true;
            return "";
        }
    }

    std::optional<StagedFrame> read(std::uint64_t id) {
        StagedFrame frame{.id = id, .record = bytes_of(member_name(id, "json"))};
        const Sample sample = Sample::parse(frame.record, nullptr, false);
        for (const Output& output : layout_.outputs) {
            std::string bytes = bytes_of(member_name(id, output.key()));
            const Sample::json_pointer checksum("/files/" + output.key() + "/checksum");
            if (!sample.contains(checksum) || sample[checksum] != checksum_text(hash_bytes(bytes)))
                return std::nullopt;
            frame.files.push_back({.output = output, .contents = std::move(bytes)});
        }
        frame.record = sample.dump();  // SplitRecord expects compact JSON.
        return frame;
    }

    const Layout& layout_;
    std::optional<DiskFile> file_;
    std::map<std::string, TarMember> members_;
    std::set<std::uint64_t> schedule_indices_;
    bool was_replaced_ = false;
};

}  // namespace

class TarStore::OpenTar {
  public:
    OpenTar(const TarStore& store, std::uint64_t number, FrameSet expected)
        : store_(store), path_(tar_path(number)), expected_(std::move(expected)), number_(number) {
        read_earlier();
    }

    // Adds a frame. Frames may arrive in any order. Returns true once all expected frames are
    // written.
    bool take(std::uint64_t schedule_index, const StagedFrame& frame) {
        ids_.push_back(frame.id);
        waiting_.emplace(schedule_index, frame);
        for (; !waiting_.empty() && waiting_.begin()->first == expected_[written_]; ++written_)
            write_first();
        return written_ == expected_.size();
    }

    void finish(JournalWriter& journal, Ids& committed) {
        while (!waiting_.empty()) write_first();
        if (writer_) {
            carry_over(-1);
            std::uint32_t digest = writer_->close();
            while (earlier_->was_replaced() || !writer_->publish(earlier_digest_)) {
                if (versions_ == kMostRewrites) fail("other processes keep replacing it");
                digest = write_again();
            }
            for (const auto& [id, record] : records_) lines_ += packed_line(id, digest, record);
        }
        journal.append(lines_);
        committed.insert(committed.end(), ids_.begin(), ids_.end());
    }

  private:
    static constexpr int kMostRewrites = 1000;

    [[noreturn]] void fail(const std::string& cause) const {
        throw RunError((store_.dataset_ / path_).string() + ": cannot write: " + cause);
    }

    void read_earlier() {
        earlier_digest_ = read_digest(store_.dataset_ / path_);
        earlier_.emplace(store_.dataset_ / path_, store_.layout_, number_);
    }

    // Rewrites the tar to include the frames of another process that has written it in the
    // meantime.
    std::uint32_t write_again() {
        EarlierTar own(writer_->temporary(), store_.layout_, number_);
        const std::unique_ptr<TarWriter> first_version = std::move(writer_);
        records_.clear();
        read_earlier();
        while (const std::optional<StagedFrame> frame = own.take_below(-1))
            write_at(store_.layout_.order.schedule_index_of(frame->id), *frame);
        carry_over(-1);
        if (!writer_) fail("its temporary file was removed");
        return writer_->close();
    }

    void write_at(std::uint64_t schedule_index, const StagedFrame& frame) {
        earlier_->forget(schedule_index);
        carry_over(schedule_index);
        write(frame);
    }

    void write_first() {
        const auto first = waiting_.extract(waiting_.begin());
        const StagedFrame& frame = first.mapped();
        lines_ += frame.notes;

        if (frame.status == FrameStatus::failed) {
            lines_ += journal_line(frame.id, frame.status, frame.record);
            return;
        }
        worker_ = SplitRecord(frame.record).tail["worker"];
        write_at(first.key(), frame);
    }

    void carry_over(std::uint64_t below) {
        while (const std::optional<StagedFrame> frame = earlier_->take_below(below)) write(*frame);
    }

    // The record inside the tar omits which worker packed it, so that the tar's bytes depend only
    // on the job.
    void write(const StagedFrame& frame) {
        if (!writer_) {
            make_durable_folder(store_.dataset_, fs::path(path_).parent_path());
            writer_ = std::make_unique<TarWriter>(
                store_.dataset_ / path_, store_.worker_ + '-' + std::to_string(versions_++));
        }
        SplitRecord split(frame.record);
        Sample& sample = split.tail;
        Sample record = sample;
        if (!sample["worker"].contains("rank")) record["worker"] = worker_;
        for (const char* key : {"rank", "host", "device", "seconds"}) sample["worker"].erase(key);
        record["worker"].update(sample["worker"]);
        for (const FileRecord& file : frame.files) {
            Sample& entry = record["files"][file.output.key()];
            entry["path"] = path_;
            entry["offset"] = writer_->add(member_name(frame.id, file.output.key()), file.contents);
        }
        writer_->add(member_name(frame.id, "json"), split.with(sample));
        records_.emplace_back(frame.id, split.with(record));
    }

    const TarStore& store_;
    std::string path_;
    FrameSet expected_;
    std::uint64_t number_;
    std::optional<std::uint32_t> earlier_digest_;
    std::optional<EarlierTar> earlier_;
    std::unique_ptr<TarWriter> writer_;
    int versions_ = 0;
    std::map<std::uint64_t, StagedFrame> waiting_;
    std::uint64_t written_ = 0;
    Sample worker_;
    Ids ids_;
    std::vector<std::pair<std::uint64_t, std::string>> records_;
    std::string lines_;
};

TarStore::TarStore(const fs::path& dataset, const std::string& worker, Layout layout,
                   Expected expected)
    : dataset_(dataset),
      worker_(worker),
      layout_(std::move(layout)),
      expected_(std::move(expected)),
      journal_(dataset, worker) {}

TarStore::~TarStore() = default;

Store::Ids TarStore::commit(const std::vector<StagedFrame>& frames) {
    Ids committed;
    for (const StagedFrame& frame : frames) {
        const std::uint64_t schedule_index = layout_.order.schedule_index_of(frame.id);
        const std::uint64_t number = layout_.tar_of(frame.id);
        if (!open_.contains(number))
            open_.emplace(number,
                          std::make_unique<OpenTar>(*this, number, expected_(schedule_index)));
        if (!open_[number]->take(schedule_index, frame)) continue;
        open_[number]->finish(journal_, committed);
        open_.erase(number);
    }
    return committed;
}

Store::Ids TarStore::flush() {
    Ids committed;
    for (; !open_.empty(); open_.erase(open_.begin()))
        open_.begin()->second->finish(journal_, committed);
    return committed;
}

}  // namespace raymill
