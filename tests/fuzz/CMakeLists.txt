# The libFuzzer targets; scripts/fuzz builds and runs them.
if(NOT RAYMILL_FUZZ)
    # Nothing builds this library. It puts the sources into compile_commands.json, for clang-tidy.
    add_library(raymill_fuzz_sources OBJECT EXCLUDE_FROM_ALL
                entry.cpp journals.cpp lists.cpp maps.cpp meshes.cpp support.cpp)
    target_include_directories(raymill_fuzz_sources PRIVATE ..)
    target_compile_definitions(raymill_fuzz_sources PRIVATE RAYMILL_FUZZ_TARGET=fuzz_ply)
    target_link_libraries(raymill_fuzz_sources PRIVATE raymill_loader raymill_dataset PkgConfig::deflate)
    return()
endif()

add_library(raymill_fuzz_support STATIC support.cpp)
target_include_directories(raymill_fuzz_support PUBLIC ..)

# add_fuzzers(<source without .cpp> TARGETS <names> LIBRARIES <targets>) makes the programs fuzz_<name>.
function(add_fuzzers source)
    cmake_parse_arguments(PARSE_ARGV 1 fuzz "" "" "TARGETS;LIBRARIES")
    add_library(raymill_fuzz_${source} STATIC ${source}.cpp)
    target_link_libraries(raymill_fuzz_${source} PUBLIC raymill_fuzz_support ${fuzz_LIBRARIES})
    foreach(name IN LISTS fuzz_TARGETS)
        add_executable(fuzz_${name} entry.cpp)
        target_compile_definitions(fuzz_${name} PRIVATE RAYMILL_FUZZ_TARGET=fuzz_${name})
        target_link_libraries(fuzz_${name} PRIVATE raymill_fuzz_${source})
        target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
    endforeach()
endfunction()

add_fuzzers(meshes TARGETS gltf obj mtl ply stl off LIBRARIES raymill_loader)
add_fuzzers(maps TARGETS hdr LIBRARIES raymill_loader)
add_fuzzers(lists TARGETS lists LIBRARIES raymill_job)
add_fuzzers(journals TARGETS journals LIBRARIES raymill_dataset PkgConfig::deflate)
