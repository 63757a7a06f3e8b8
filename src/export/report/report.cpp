#include "export/report/report.h"

#include "base/error.h"
#include "base/file.h"
#include "base/parallel.h"
#include "dataset/disk.h"
#include "export/report/clips.h"
#include "export/report/figures.h"
#include "export/report/framing.h"
#include "export/report/page.h"
#include "export/report/thumbnail.h"

namespace raymill {
namespace fs = std::filesystem;
namespace {

// Decoding dominates the cost of a report, so a pixel budget limits how many frames are checked.
constexpr std::size_t kMostPixelsChecked = 150'000'000;
constexpr std::size_t kMostShownOfAFault = 12;

struct Inspected {
    const StoredFrame* frame;
    std::vector<std::string> faults;
    std::string damage;
};

class Report {
  public:
    explicit Report(const ReportOptions& options)
        : options_(options),
          dataset_(options.dataset),
          passes_(dataset_),
          sample_(sample_records(dataset_)),
          framing_(dataset_, sample_.frames) {
        for (const StoredFrame& frame : sample_.frames)
            frames_.push_back({&frame, framing_.faults_of(frame), ""});
    }

    Json data() {
        const std::size_t checked = check_pixels();
        const std::vector<Json> cards = make_cards();
        Json layers = Json::array();
        for (const Layer& layer : passes_.layers()) layers.push_back(layer.name);
        Json clips = Json::array();
        for (std::size_t i = 0; i < std::min(sample_.clips.size(), options_.thumbnails); ++i)
            clips.push_back(clip_data(dataset_, passes_, sample_.clips[i]));
        const RenderSettings& render = dataset_.render;
        return {{"name", fs::weakly_canonical(dataset_.folder / ".").filename().string()},
                {"frames", dataset_.layout.frames},
                {"done", sample_.done},
                {"failed", sample_.failed},
                {"is_estimate", sample_.is_estimate},
                {"sampled", frames_.size()},
                {"checked", checked},
                {"framed", std::ranges::count(sample_.frames, true, &StoredFrame::has_boxes)},
                {"surroundings", framing_.surroundings()},
                {"has_all_problems", sample_.has_all_problems},
                {"width", render.width},
                {"height", render.height},
                {"spp", render.samples},
                {"passes", layers},
                {"cards", cards},
                {"clips", clips},
                {"fps", dataset_.time ? dataset_.time->fps : 0},
                {"faults", problem_table(frames_by_fault())},
                {"failures", problem_table(sample_.failures)},
                {"warnings", problem_table(sample_.warnings)},
                {"cameras", camera_positions(sample_.frames)},
                {"parameters", parameter_histograms(sample_.frames)},
                {"workers", worker_rates(sample_)}};
    }

  private:
    // Decodes a layer and passes it to `use`. A damaged file becomes a finding, and does not stop
    // the report.
    void look(Inspected& each, const Layer& layer,
              const std::function<void(const ByteImage&)>& use) const {
        try {
            use(picture_of(passes_, *each.frame, layer));
        } catch (const InputError& error) {
            if (std::exchange(each.damage, error.what()).empty())
                each.faults.emplace_back("damaged");
        }
    }

    std::size_t check_pixels() {
        if (!passes_.has("color")) return 0;
        const std::size_t pixels = std::size_t{dataset_.render.width} * dataset_.render.height;
        const std::size_t count =
            std::min(frames_.size(), std::max(kMostPixelsChecked / pixels, options_.thumbnails));
        parallel_for(count, [&](std::size_t i) {
            look(frames_[i], {"color", PassType::color}, [&](const ByteImage& color) {
                if (is_black(color)) frames_[i].faults.emplace_back("black");
            });
        });
        return count;
    }

    // Makes a card for the first frames of the sample, and for the first few frames with each
    // fault.
    std::vector<Json> make_cards() {
        std::map<std::string, std::size_t> counts;
        std::vector<std::pair<std::size_t, bool>> shown;
        for (std::size_t i = 0; i < frames_.size(); ++i) {
            bool is_example = false;
            for (const std::string& fault : frames_[i].faults)
                is_example |= ++counts[fault] <= kMostShownOfAFault;
            if (i < options_.thumbnails || is_example) shown.emplace_back(i, is_example);
        }
        std::vector<Json> cards(shown.size());
        parallel_for(shown.size(), [&](std::size_t i) {
            cards[i] = card_of(frames_[shown[i].first]);
            cards[i]["is_sample"] = shown[i].first < options_.thumbnails;
            cards[i]["is_example"] = shown[i].second;
        });
        return cards;
    }

    std::map<std::string, FrameSet> frames_by_fault() const {
        std::map<std::string, std::vector<FrameSet::Range>> ids;
        for (const Inspected& each : frames_) {
            for (const std::string& fault : each.faults)
                ids[fault].push_back({each.frame->id, each.frame->id + 1});
        }
        std::map<std::string, FrameSet> sets;
        for (const auto& [fault, ranges] : ids) sets[fault] = FrameSet::of(ranges);
        return sets;
    }

    Json card_of(Inspected& each) const {
        const StoredFrame& frame = *each.frame;
        Json images = Json::object(), boxes = Json::array();
        for (const Layer& layer : passes_.layers())
            look(each, layer,
                 [&](const ByteImage& picture) { images[layer.name] = thumbnail_url(picture); });
        for (const StoredObject& object : frame.objects) {
            if (object.pixels > 0 && boxes.size() < 100)
                boxes.push_back(
                    {{"name", object.category.value_or(object.name)}, {"box", object.box}});
        }
        return {{"id", frame.id},        {"split", frame.split},  {"parameters", frame.parameters},
                {"faults", each.faults}, {"damage", each.damage}, {"images", images},
                {"boxes", boxes}};
    }

    const ReportOptions& options_;
    StoredDataset dataset_;
    PassReader passes_;
    RecordSample sample_;
    FramingCheck framing_;
    std::vector<Inspected> frames_;
};

// Every "<" in the data is escaped, so that no name can end the script element that holds the data.
std::string page_with(const Json& data) {
    std::string text;
    for (const char c : data.dump(-1, ' ', false, Json::error_handler_t::replace)) {
        if (c == '<') {
            text += "\\u003c";
        } else {
            text += c;
        }
    }
    constexpr std::string_view kMark = "{/*data*/}";
    std::string page = kReportPage;
    return page.replace(page.find(kMark), kMark.size(), text);
}

// Removes the temporaries that killed reports left beside the page.
void remove_temporaries_of(const fs::path& page) {
    const fs::path folder = fs::absolute(page).parent_path();
    for (const std::string& name : list_folder(folder)) {
        const std::optional<Temporary> temporary = parse_temporary(name);
        if (temporary && temporary->final_name == page.filename()) discard(folder / name);
    }
}

}  // namespace

fs::path write_report(const ReportOptions& options) {
    fs::path path = options.output.empty() ? options.dataset / "report.html" : options.output;
    if (path != "-" && fs::is_directory(path)) path /= "report.html";
    // This check keeps a typing mistake from overwriting a manifest or a job.
    if (!lowercase_extension(path).starts_with(".htm"))
        throw InputError("--output: " + path.string() +
                         " is neither a folder nor a name that ends in .html");
    const std::string page = page_with(Report(options).data());
    make_folders(fs::absolute(path).parent_path());
    const fs::path temporary = temporary_path(path, new_worker_id());
    write_whole(temporary, page);
    publish_or_find(temporary, path);
    remove_temporaries_of(path);
    return path;
}

}  // namespace raymill
