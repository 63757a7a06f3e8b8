# One library for each folder. scripts/check_layers.py checks what each includes.

# add_layer(<folder> [OPTIMIZE <flag>] [EXCEPT <regex of sources>] [USES <layers>] [LIBRARIES <targets>])
#
# Most of a file's time goes to the libraries' templates, so a layer is compiled as one unit. A name
# in an unnamed namespace must therefore be unique within its layer. Layers without hot loops are
# optimized less.
function(add_layer name)
    cmake_parse_arguments(PARSE_ARGV 1 layer "" "EXCEPT;OPTIMIZE" "USES;LIBRARIES")
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${name}/*.cpp)
    if(layer_EXCEPT)
        list(FILTER sources EXCLUDE REGEX ${layer_EXCEPT})
    endif()
    list(TRANSFORM layer_USES PREPEND raymill_)
    add_library(raymill_${name} STATIC ${sources})
    set_target_properties(raymill_${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
    if(layer_OPTIMIZE AND NOT RAYMILL_SANITIZE)
        target_compile_options(raymill_${name} PRIVATE $<$<CONFIG:Release>:${layer_OPTIMIZE}>)
    endif()
    target_link_libraries(raymill_${name} PUBLIC ${layer_USES} PRIVATE ${layer_LIBRARIES})
endfunction()

add_layer(base LIBRARIES PkgConfig::xxhash)
configure_file(base/version.h.in generated/base/version.h)
target_include_directories(raymill_base PUBLIC . ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_link_libraries(raymill_base PUBLIC fmt::fmt nlohmann_json::nlohmann_json Threads::Threads)

if(RAYMILL_HAS_CUDA)  # NVTX is a header of the toolkit
    target_compile_definitions(raymill_base PRIVATE RAYMILL_NVTX)
    target_include_directories(raymill_base SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
    target_link_libraries(raymill_base PRIVATE ${CMAKE_DL_LIBS})
endif()

add_layer(image USES base kernels LIBRARIES PkgConfig::openexr PkgConfig::deflate PkgConfig::textures)
target_include_directories(raymill_image SYSTEM PRIVATE ${STB_INCLUDE_DIR})

add_layer(model USES image)
add_layer(assets USES model LIBRARIES draco::draco meshoptimizer::meshoptimizer ${CMAKE_DL_LIBS})
# Assimp is not linked, but loaded with the first FBX or DAE file.
target_include_directories(raymill_assets SYSTEM PRIVATE
                           $<TARGET_PROPERTY:assimp::assimp,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_definitions(raymill_assets PRIVATE
                           RAYMILL_ASSIMP_LIBRARY="$<TARGET_SONAME_FILE_NAME:assimp::assimp>")
# The Python module has its own build of this file.
set_source_files_properties(assets/assimp/library.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# This takes as long to compile as the rest of its layer.
set_source_files_properties(render/cpu/cpu_geometry_gradients.cpp
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_layer(bvh USES base kernels)
add_layer(loader EXCEPT loader_main USES assets bvh)
add_executable(raymill-loader loader/loader_main.cpp)
target_link_libraries(raymill-loader PRIVATE raymill_loader)

add_layer(scene EXCEPT tabulate_albedo USES loader)
add_executable(tabulate_albedo scene/tabulate_albedo.cpp)
target_link_libraries(tabulate_albedo PRIVATE raymill_kernels)
add_custom_command(OUTPUT albedo_tables.cpp COMMAND tabulate_albedo albedo_tables.cpp
                   DEPENDS tabulate_albedo)
target_sources(raymill_scene PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/albedo_tables.cpp)

if(RAYMILL_HAS_CUDA)
    add_layer(render EXCEPT no_cuda USES scene LIBRARIES raymill_cuda_kernels CUDA::cudart_static)
else()
    add_layer(render EXCEPT /cuda_ USES scene)
endif()
target_link_libraries(raymill_render PRIVATE ${CMAKE_DL_LIBS})

add_layer(physics USES loader LIBRARIES raymill_bullet meshoptimizer::meshoptimizer)

add_layer(job OPTIMIZE -O2 USES model)
add_layer(schedule OPTIMIZE -O2 USES base)
if(RAYMILL_HAS_MPI)
    add_layer(cluster OPTIMIZE -O1 EXCEPT no_mpi USES base LIBRARIES MPI::MPI_CXX ${CMAKE_DL_LIBS})
else()
    add_layer(cluster OPTIMIZE -O1 EXCEPT /communicator USES base LIBRARIES ${CMAKE_DL_LIBS})
endif()
set_source_files_properties(cluster/communicator.cpp cluster/no_mpi.cpp
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
add_layer(dataset OPTIMIZE -O2 USES job schedule LIBRARIES PkgConfig::deflate)
add_layer(frames OPTIMIZE -O2 USES render physics dataset)
add_layer(pipeline OPTIMIZE -O2 USES frames cluster)

add_layer(export OPTIMIZE -O2 USES dataset loader LIBRARIES PkgConfig::crypto)
file(READ export/report/page.css report_style)
file(READ export/report/page.js report_script)
configure_file(export/report/page.h.in generated/export/report/page.h @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS export/report/page.css export/report/page.js)

file(GLOB commands CONFIGURE_DEPENDS cli/*.cpp)
add_library(raymill_cli OBJECT ${commands})  # the tests link it to a stand-in for CUDA too
set_target_properties(raymill_cli PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(raymill_cli PRIVATE $<$<CONFIG:Release>:-O1>)
target_link_libraries(raymill_cli PUBLIC raymill_pipeline raymill_export PRIVATE CLI11::CLI11)
add_executable(raymill)
target_link_libraries(raymill PRIVATE raymill_cli)
add_dependencies(raymill raymill-loader)
set_target_properties(raymill PROPERTIES BUILD_RPATH "$ORIGIN/oidn/runtime")  # see scripts/install-denoiser

# A wheel holds this program too, for machines that lack the MPI library. This communicator is linked
# first, so the linker takes none from the cluster layer, and then has no use for MPI.
if(RAYMILL_HAS_MPI)
    add_executable(raymill-no-mpi EXCLUDE_FROM_ALL cluster/no_mpi.cpp)
    target_link_libraries(raymill-no-mpi PRIVATE raymill_cli)
    target_link_options(raymill-no-mpi PRIVATE LINKER:--as-needed)
    add_dependencies(raymill-no-mpi raymill-loader)
endif()

add_subdirectory(python)
