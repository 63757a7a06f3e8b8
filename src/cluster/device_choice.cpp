#include "cluster/device_choice.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace raymill {

DeviceRequest DeviceRequest::parse(std::string_view text) {
    if (text == "auto") return {Kind::automatic, {}};
    if (text == "cpu") return {Kind::cpu, {}};
    if (text == "cuda") return {Kind::cuda, {}};
    const auto refusal = [text] {
        return InputError(excerpt(text) +
                          " is not auto, cpu, cuda, or GPUs such as cuda:2 or cuda:1,3");
    };
    if (!text.starts_with("cuda:")) throw refusal();
    DeviceRequest request{Kind::cuda, {}};
    for (const std::string_view part : split(text.substr(5), ',')) {
        const auto ordinal = parse_number<int>(part);
        if (!ordinal || *ordinal < 0) throw refusal();
        if (std::count(request.ordinals.begin(), request.ordinals.end(), *ordinal) > 0) {
            throw InputError(fmt::format("GPU {} is listed twice", *ordinal));
        }
        request.ordinals.push_back(*ordinal);
    }
    return request;
}

bool has_nvidia_driver() {
    // A container may show the kernel's side of the driver without its library, or the reverse.
    return access("/proc/driver/nvidia", F_OK) == 0 || access("/dev/nvidiactl", F_OK) == 0 ||
           dlopen("libcuda.so.1", RTLD_LAZY) != nullptr;
}

std::vector<Gpu> offered_gpus(const DeviceRequest& request, const Machine& machine) {
    using Kind = DeviceRequest::Kind;
    if (request.kind == Kind::cpu) return {};
    if (request.kind == Kind::automatic && !machine.has_nvidia_driver && !machine.in_slurm_job)
        return {};

    std::vector<Gpu> visible;
    try {
        visible = machine.list_gpus();
    } catch (const RunError& error) {
        throw RunError(fmt::format(
            "no usable GPU: {}. {}To render on the CPU, pass --device cpu", error.what(),
            machine.in_slurm_job ? "Did the Slurm job ask for one, as with --gpus-per-task=1? "
                                 : ""));
    }
    if (request.ordinals.empty()) return visible;
    std::vector<Gpu> listed;
    for (const int ordinal : request.ordinals) {
        if (ordinal >= std::ssize(visible)) {
            throw RunError(fmt::format("there is no GPU {}: this process sees {}, numbered from 0",
                                       ordinal, count_of(visible.size(), "GPU")));
        }
        listed.push_back(visible[static_cast<std::size_t>(ordinal)]);
    }
    return listed;
}

}  // namespace raymill
