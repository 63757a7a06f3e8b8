#include "export/report/figures.h"

namespace raymill {
namespace {

constexpr std::size_t kBins = 20;
constexpr std::size_t kMostBars = 12;
constexpr std::size_t kMostHistograms = 120;
constexpr std::size_t kMostProblemRows = 100;

// Parts of a vector or an object get names of their own.
void gather_values(const std::string& name, const Json& value,
                   std::map<std::string, std::vector<Json>>& values) {
    if (!value.is_structured() || value.size() > 4) return values[name].push_back(value);
    for (const auto& part : value.items())
        gather_values(name + '.' + part.key(), part.value(), values);
}

Json histogram_of(const std::string& name, const std::vector<Json>& values) {
    std::map<Json, std::size_t> counts;
    for (const Json& value : values) ++counts[value];
    Json figure = {{"name", name}, {"distinct", counts.size()}};
    if (counts.size() > kMostBars / 2 && std::ranges::all_of(values, &Json::is_number)) {
        const double low = counts.begin()->first, high = counts.rbegin()->first;
        std::vector<std::size_t> bins(kBins);
        for (const auto& [value, count] : counts)
            bins[std::min(
                static_cast<std::size_t>((value.get<double>() - low) / (high - low) * kBins),
                kBins - 1)] += count;
        figure.update({{"low", low}, {"high", high}, {"bins", bins}});
        return figure;
    }
    std::vector<std::pair<Json, std::size_t>> bars(counts.begin(), counts.end());
    if (bars.size() > kMostBars) {
        std::ranges::stable_sort(bars, std::greater(), [](const auto& bar) { return bar.second; });
        bars.resize(kMostBars);
    }
    for (const auto& [value, count] : bars)
        figure["bars"].push_back({{"value", value}, {"count", count}});
    return figure;
}

}  // namespace

Json parameter_histograms(const std::vector<StoredFrame>& frames) {
    std::map<std::string, std::vector<Json>> values;
    for (const StoredFrame& frame : frames) {
        for (const auto& parameter : frame.parameters.items())
            gather_values(parameter.key(), parameter.value(), values);
    }
    Json figures = Json::array();
    for (const auto& [name, own] : values) {
        if (figures.size() < kMostHistograms) figures.push_back(histogram_of(name, own));
    }
    return {{"figures", figures}, {"count", values.size()}};
}

Json camera_positions(const std::vector<StoredFrame>& frames) {
    Json by_split = Json::object();
    for (const StoredFrame& frame : frames) {
        const Matrix4& pose = frame.camera_to_world_opengl;
        by_split[frame.split].push_back({pose[0][3], pose[1][3], pose[2][3]});
    }
    return by_split;
}

Json worker_rates(const RecordSample& sample) {
    struct Sum {
        double frames = 0, timed = 0, seconds = 0;
    };
    std::map<std::tuple<int, std::string, std::string, std::string>, Sum> sums;
    for (const StoredFrame& frame : sample.frames) {
        const WorkerRecord& worker = frame.worker;
        Sum& sum = sums[{worker.rank, worker.host, worker.device, worker.model}];
        ++sum.frames;
        sum.timed += worker.seconds > 0 ? 1 : 0;  // Earlier releases recorded no times.
        sum.seconds += worker.seconds;
    }
    Json rows = Json::array();
    for (const auto& [key, sum] : sums) {
        const auto& [rank, host, device, model] = key;
        rows.push_back({{"rank", rank},
                        {"host", host},
                        {"device", device},
                        {"model", model},
                        {"frames", std::llround(sum.frames * static_cast<double>(sample.done) /
                                                static_cast<double>(sample.frames.size()))},
                        {"rate", sum.timed > 0 ? Json(sum.timed / sum.seconds) : Json()}});
    }
    return rows;
}

Json problem_table(const std::map<std::string, FrameSet>& problems) {
    std::vector<std::pair<std::string, FrameSet>> sorted(problems.begin(), problems.end());
    std::ranges::stable_sort(sorted, std::greater(),
                             [](const auto& each) { return each.second.size(); });
    sorted.resize(std::min(sorted.size(), kMostProblemRows));
    Json rows = Json::array();
    for (const auto& [text, ids] : sorted) {
        std::string shown = ids.to_string();
        if (shown.size() > 60) shown = shown.substr(0, shown.rfind(',', 60)) + ",...";
        rows.push_back({{"text", text}, {"frames", ids.size()}, {"ids", shown}});
    }
    return {{"rows", rows}, {"count", problems.size()}};
}

}  // namespace raymill
