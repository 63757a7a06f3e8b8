#include <nanobind/nanobind.h>

#include "base/version.h"
#include "render/renderer.h"

NB_MODULE(_core, module) {
    module.attr("version") = raymill::kVersion;
    module.def("count_gpus", [] { return raymill::list_cuda_cards().size(); });
}
