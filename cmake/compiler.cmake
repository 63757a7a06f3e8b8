# The watertight triangle test needs products that are rounded on their own, so the compiler must
# fuse none. The kernels ask for a fused multiply-add where they want one.
set(host_options -ffp-contract=off -fno-math-errno -Wall -Wextra -Wpedantic -Wshadow -Wconversion
                 -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)  # It takes the files of a unity build for headers.
    list(APPEND host_options -Wno-subobject-linkage)
endif()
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

if(RAYMILL_SANITIZE)
    set(sanitizers_address -fsanitize=address,undefined -fno-sanitize-recover=all)
    set(sanitizers_thread -fsanitize=thread)
    if(NOT DEFINED sanitizers_${RAYMILL_SANITIZE})
        message(FATAL_ERROR "RAYMILL_SANITIZE must be address or thread, not ${RAYMILL_SANITIZE}")
    endif()
    set(CMAKE_CXX_FLAGS_RELEASE "-O1 -g1 -fno-omit-frame-pointer")
    list(APPEND host_options ${sanitizers_${RAYMILL_SANITIZE}})
    add_link_options(${sanitizers_${RAYMILL_SANITIZE}})
endif()

if(RAYMILL_FUZZ)
    if(NOT CMAKE_CXX_COMPILER_ID STREQUAL Clang OR NOT RAYMILL_SANITIZE STREQUAL address)
        message(FATAL_ERROR "RAYMILL_FUZZ needs Clang and RAYMILL_SANITIZE=address; see scripts/fuzz")
    endif()
    # Clang's -Wconversion also covers signs, which GCC's does not.
    list(APPEND host_options -fsanitize=fuzzer-no-link -D_GLIBCXX_ASSERTIONS -Wno-sign-conversion)
    # Clang and GCC give one of fmt's templates different symbols, so Clang cannot link to the library's.
    list(APPEND host_options -DFMT_HEADER_ONLY)
endif()

add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:${host_options}>")
