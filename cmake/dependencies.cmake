# Every library comes from the system, modules or a conda environment.
# scripts/packages.txt lists the Debian packages.
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS CXX)
find_package(Threads REQUIRED)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
if(fmt_VERSION VERSION_GREATER_EQUAL 11)  # which moved join there; 12.2 took format out of core.h
    target_compile_options(fmt::fmt INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:SHELL:-include fmt/ranges.h>")
endif()
find_package(nlohmann_json 3.10 REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(openexr REQUIRED IMPORTED_TARGET OpenEXR>=3.1)
pkg_check_modules(deflate REQUIRED IMPORTED_TARGET libdeflate)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash>=0.8)
pkg_check_modules(textures REQUIRED IMPORTED_TARGET libturbojpeg libwebp)
# Not through pkg-config, whose paths are wrong for a package that was unpacked without root.
find_path(SPNG_INCLUDE_DIR spng.h REQUIRED)
find_library(SPNG_LIBRARY spng REQUIRED)
target_include_directories(PkgConfig::textures INTERFACE ${SPNG_INCLUDE_DIR})
target_link_libraries(PkgConfig::textures INTERFACE ${SPNG_LIBRARY})
find_package(draco REQUIRED)
find_package(meshoptimizer REQUIRED)
find_package(assimp REQUIRED)  # 5.2 or later; a version here would refuse other major versions
find_path(STB_INCLUDE_DIR stb_image_write.h PATH_SUFFIXES stb REQUIRED)

# A process has one C++ runtime, and conda-forge's libraries need the one beside them if that is
# newer than the compiler's. The real files' names end in their versions.
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libstdc++.so.6
                OUTPUT_VARIABLE cxx_runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
if(EXISTS "${openexr_LIBDIR}/libstdc++.so.6")
    file(REAL_PATH "${cxx_runtime}" ours)
    file(REAL_PATH "${openexr_LIBDIR}/libstdc++.so.6" theirs)
    string(REGEX MATCH "[0-9][.0-9]*$" ours "${ours}")
    string(REGEX MATCH "[0-9][.0-9]*$" theirs "${theirs}")
    if(theirs VERSION_GREATER ours)
        set(cxx_runtime "${openexr_LIBDIR}/libstdc++.so.6")
        link_libraries("${cxx_runtime}")
    endif()
endif()
