# The watertight triangle test needs products that are rounded on their own, so the compiler must
# fuse none. The kernels ask for a fused multiply-add where they want one.
set(host_options -ffp-contract=off -fno-math-errno -Wall -Wextra -Wpedantic -Wshadow -Wconversion
                 -Wno-missing-field-initializers)
if(RAYMILL_WERROR)
    list(APPEND host_options -Werror)
endif()

# Without FMA instructions, each fused multiply-add of the CPU back end is a library call.
if(RAYMILL_AVX2)
    include(CheckCXXSourceRuns)
    check_cxx_source_runs(
        "int main() { return !(__builtin_cpu_supports(\"avx2\") && __builtin_cpu_supports(\"fma\")); }"
        RAYMILL_HAS_AVX2)
    if(RAYMILL_HAS_AVX2)
        list(APPEND host_options -mavx2 -mfma -mpopcnt)
    endif()
endif()

add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${host_options}>")
