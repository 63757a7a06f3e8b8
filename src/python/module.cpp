// The compiled part of the package, raymill._core. raymill/_core.pyi has its types. Python passes
// arrays as addresses, and keeps them alive for the length of a call.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "base/file.h"
#include "base/version.h"
#include "image/exr.h"
#include "image/texture_file.h"
#include "python/bindings/python_values.h"
#include "python/bindings/session_handle.h"
#include "render/gpu_memory.h"

namespace raymill {
namespace {

// An address, a shape, an ordinal and a version.
using PyArray = std::tuple<std::uintptr_t, std::vector<std::size_t>, int, std::uint64_t>;
using PyArrays = std::map<std::string, PyArray>;
using PyValues = std::pair<std::map<std::string, std::string>, PyArrays>;

void* to_pointer(std::uintptr_t address) {
    return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
}

CallerArrays to_arrays(const PyArrays& arrays) {
    CallerArrays result;
    for (const auto& [key, array] : arrays)
        result[key] = {{to_pointer(std::get<0>(array)), std::get<2>(array)},
                       std::get<1>(array),
                       std::get<3>(array)};
    return result;
}

CallerValues to_values(const PyValues& values) { return {values.first, to_arrays(values.second)}; }

CallViews to_views(const std::vector<PyValues>& scenes, const PyValues& cameras,
                   std::uint64_t seed) {
    CallViews views{{}, to_values(cameras), seed};
    std::ranges::transform(scenes, std::back_inserter(views.scenes), to_values);
    return views;
}

std::string_view view_of(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

template <class Decode>
nb::object decode_without_gil(const Decode& decode) {
    auto image = (ReleasedGil(), decode());
    return to_numpy(std::move(image.values), {image.height, image.width, 4});
}

// The memory of a DeviceArray.
class Allocation {
  public:
    Allocation(std::shared_ptr<DeviceThread> thread, std::size_t bytes)
        : thread_(std::move(thread)) {
        run_on(*thread_, [&] { memory_ = allocate_on_gpu(thread_->ordinal(), bytes); });
    }
    Allocation(const Allocation&) = delete;
    Allocation& operator=(const Allocation&) = delete;

    // NOLINTNEXTLINE(bugprone-exception-escape): submit() throws only in a forked process
    ~Allocation() {
        if (!thread_->is_forked())
            thread_->submit(
                [ordinal = thread_->ordinal(), memory = memory_] { free_on_gpu(ordinal, memory); });
    }

    std::uintptr_t address() const { return reinterpret_cast<std::uintptr_t>(memory_); }

  private:
    std::shared_ptr<DeviceThread> thread_;
    void* memory_ = nullptr;
};

// The overrides of Python are the program's --set.
std::string in_python_terms(std::string message) {
    constexpr std::string_view kOption = "--set ";
    for (std::size_t at = 0; (at = message.find(kOption, at)) != std::string::npos;)
        message.replace(at, kOption.size(), "the override ");
    return message;
}

template <class Error>
void define_error(nb::module_& module, const char* name, PyObject* base, const char* meaning) {
    PyObject* type =
        PyErr_NewExceptionWithDoc(fmt::format("raymill.{}", name).c_str(), meaning, base, nullptr);
    module.attr(name) = nb::handle(type);
    nb::register_exception_translator(
        [](const std::exception_ptr& thrown, void* own) {
            try {
                std::rethrow_exception(thrown);
            } catch (const Error& error) {
                PyErr_SetObject(static_cast<PyObject*>(own),
                                to_text(in_python_terms(error.what())).ptr());
            }
        },
        type);
}

std::string dtype_name(nb::dlpack::dtype type) {
    using Code = nb::dlpack::dtype_code;
    const std::map<Code, const char*> names = {
        {Code::Int, "int"}, {Code::UInt, "uint"}, {Code::Float, "float"}};
    const auto found = names.find(static_cast<Code>(type.code));
    return found != names.end() ? fmt::format("{}{}", found->second, type.bits)
                                : fmt::format("V{}", type.bits / 8);
}

// Another library's array on a GPU, which stays alive with this.
struct ImportedArray {
    nb::ndarray<nb::ro> array;

    PyArray address() const {
        return {reinterpret_cast<std::uintptr_t>(array.data()),
                {array.shape_ptr(), array.shape_ptr() + array.ndim()},
                array.device_id(),
                0};
    }

    bool is_contiguous() const {
        std::size_t stride = 1;
        for (std::size_t axis = array.ndim(); axis-- > 0; stride *= array.shape(axis)) {
            if (array.shape(axis) > 1 && array.stride(axis) != static_cast<std::int64_t>(stride))
                return false;
        }
        return true;
    }
};

void define_arrays(nb::module_& module) {
    nb::class_<DeviceThread>(module, "Device")
        .def(nb::init<int>())
        .def("allocate", [](std::shared_ptr<DeviceThread> thread,
                            std::size_t bytes) { return new Allocation(std::move(thread), bytes); })
        .def("download", [](DeviceThread& thread, std::uintptr_t host, const PyArray& array,
                            std::size_t bytes) {
            run_on(thread, [&] {
                download_from_gpu(std::get<2>(array), to_pointer(host),
                                  to_pointer(std::get<0>(array)), bytes);
                wait_for_gpu(thread.ordinal(), thread.ordinal());
            });
        });
    nb::class_<Allocation>(module, "Allocation").def_prop_ro("address", &Allocation::address);
    nb::class_<ImportedArray>(module, "ImportedArray")
        .def("__init__", [](ImportedArray* self,
                            const nb::ndarray<nb::ro>& array) { new (self) ImportedArray{array}; })
        .def_prop_ro("array", &ImportedArray::address)
        .def_prop_ro("dtype",
                     [](const ImportedArray& self) { return dtype_name(self.array.dtype()); })
        .def_prop_ro("is_contiguous", &ImportedArray::is_contiguous);
    module.def(
        "export_dlpack",
        [](const PyArray& array, bool is_integer, nb::handle owner) {
            const auto& [address, shape, ordinal, version] = array;
            return nb::ndarray<>(to_pointer(address), shape.size(), shape.data(), owner, nullptr,
                                 is_integer ? nb::dtype<std::int32_t>() : nb::dtype<float>(),
                                 nb::device::cuda::value, ordinal);
        },
        nb::rv_policy::reference);

    module.def("decode_exr", [](const nb::bytes& data, const std::string& prefix) {
        return decode_without_gil([&, bytes = view_of(data)] { return decode_exr(bytes, prefix); });
    });
    module.def("decode_png", [](const nb::bytes& data) {
        return decode_without_gil([bytes = view_of(data)] { return decode_deep_png(bytes); });
    });
    module.def("decode_jpeg", [](const nb::bytes& data) {
        return decode_without_gil([bytes = view_of(data)] { return decode_texture(bytes); });
    });
    module.def("checksum",
               [](const nb::bytes& data) { return checksum_text(hash_bytes(view_of(data))); });
}

nb::object value_in(SessionHandle& self, const std::string& key) {
    SceneValue value;
    self.with_session([&](Session& session) { value = session.value(key); });
    if (auto* floats = std::get_if<HostArray<float>>(&value))
        return to_numpy(std::move(floats->values), floats->shape);
    if (auto* ints = std::get_if<HostArray<std::int32_t>>(&value))
        return to_numpy(std::move(ints->values), ints->shape);
    return to_text(json_text(std::get<Json>(value)));
}

void define_session(nb::module_& module) {
    using Scenes = std::vector<PyValues>;
    const auto stream = nb::arg().none();
    const nb::arg any;
    nb::class_<SessionHandle>(module, "Session")
        .def("__init__",
             [](SessionHandle* self, const std::shared_ptr<DeviceThread>& thread,
                const nb::bytes& job, bool is_json, const std::vector<std::string>& overrides,
                const nb::bytes& loader, std::uint64_t gpu_bytes) {
                 new (self) SessionHandle(
                     thread, {std::string(view_of(job)), is_json, overrides,
                              std::string(view_of(loader)), thread->ordinal(), gpu_bytes});
             })
        .def_ro("description", &SessionHandle::description)
        .def(
            "frames",
            [](SessionHandle& self, const std::vector<std::uint64_t>& ids, const PyArrays& images,
               CallerStream order, bool keep_going) {
                std::vector<JsonTokens> records;
                self.with_session([&](Session& session) {
                    records = session.frames(ids, to_arrays(images), order, keep_going);
                });
                return RecordMaker().list_of(records);
            },
            any, any, stream, any)
        .def(
            "count_views",
            [](SessionHandle& /*self*/, std::optional<std::size_t> scenes,
               const PyValues& cameras) {
                return GivenCameras(to_values(cameras), scenes).count();
            },
            nb::arg().none(), any)
        .def(
            "render",
            [](SessionHandle& self, const Scenes& scenes, const PyValues& cameras,
               std::uint64_t seed, const PyArrays& images, CallerStream order) {
                self.with_session([&](Session& session) {
                    session.render(to_views(scenes, cameras, seed), to_arrays(images), order);
                });
            },
            any, any, any, any, stream)
        .def(
            "backward",
            [](SessionHandle& self, const Scenes& scenes, const PyValues& cameras,
               std::uint64_t seed, const PyArrays& adjoints, const std::vector<PyArrays>& gradients,
               const PyArrays& of_cameras, CallerStream order) {
                std::vector<CallerArrays> outputs;
                std::ranges::transform(gradients, std::back_inserter(outputs), to_arrays);
                self.with_session([&](Session& session) {
                    session.backward(to_views(scenes, cameras, seed), to_arrays(adjoints), outputs,
                                     to_arrays(of_cameras), order);
                });
            },
            any, any, any, any, any, any, stream)
        .def("value", value_in)
        .def("variants_of_split",
             [](SessionHandle& self, const std::string& split) {
                 std::vector<std::uint32_t> variants;
                 self.with_session(
                     [&](Session& session) { variants = session.variants_of_split(split); });
                 const std::vector<std::size_t> shape = {variants.size()};
                 return to_numpy(std::move(variants), shape);
             })
        .def("statistics",
             [](SessionHandle& self) {
                 std::map<std::string, std::uint64_t> counts;
                 self.with_session([&](Session& session) { counts = session.statistics(); });
                 return counts;
             })
        .def("take_warnings",
             [](SessionHandle& self) {
                 nb::list texts;
                 for (const std::string& warning : std::exchange(self.warnings, {}))
                     texts.append(to_text(in_python_terms(warning)));
                 return texts;
             })
        .def("close", &SessionHandle::close);
}

}  // namespace
}  // namespace raymill

// NOLINTNEXTLINE(performance-unnecessary-value-param,readability-identifier-naming)
NB_MODULE(_core, module) {
    using namespace raymill;
    nb::set_leak_warnings(false);  // A renderer may still be open when Python exits.
    module.attr("version") = kVersion;
    define_error<InputError>(module, "InputError", PyExc_ValueError,
                             "A job, a file or an argument is at fault.");
    define_error<RunError>(module, "RunError", PyExc_RuntimeError,
                           "The machine is at fault: a device or a limit.");
    module.def("count_gpus", [] { return list_cuda_cards().size(); });
    module.def("has_gradient", [](const std::string& key) { return ValueKey(key).has_gradient(); });
    module.def("require_gradient",
               [](const std::string& key) { ValueKey(key).require_gradient(); });
    define_arrays(module);
    define_session(module);
}
