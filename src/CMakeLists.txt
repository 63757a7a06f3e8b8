# One library a room. scripts/check_rooms.py checks what each includes.

# add_room(<folder> [EXCEPT <regex of sources>] [USES <rooms>] [LIBRARIES <targets>])
function(add_room name)
    cmake_parse_arguments(PARSE_ARGV 1 room "" EXCEPT "USES;LIBRARIES")
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${name}/*.cpp)
    if(room_EXCEPT)
        list(FILTER sources EXCLUDE REGEX ${room_EXCEPT})
    endif()
    list(TRANSFORM room_USES PREPEND raymill_)
    add_library(raymill_${name} STATIC ${sources})
    target_link_libraries(raymill_${name} PUBLIC ${room_USES} PRIVATE ${room_LIBRARIES})
endfunction()

add_room(base LIBRARIES PkgConfig::xxhash)
configure_file(base/version.h.in generated/base/version.h)
target_include_directories(raymill_base PUBLIC . ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_link_libraries(raymill_base PUBLIC fmt::fmt nlohmann_json::nlohmann_json Threads::Threads)

add_room(job USES base)

add_room(image USES base LIBRARIES PkgConfig::openexr PkgConfig::deflate PkgConfig::textures)
target_include_directories(raymill_image SYSTEM PRIVATE ${STB_INCLUDE_DIR})

add_room(assets USES image LIBRARIES draco::draco meshoptimizer::meshoptimizer)

add_room(scene EXCEPT tabulate_albedo USES job assets kernels)
add_executable(tabulate_albedo scene/tabulate_albedo.cpp)
target_link_libraries(tabulate_albedo PRIVATE raymill_kernels)
add_custom_command(OUTPUT albedo_tables.cpp COMMAND tabulate_albedo albedo_tables.cpp
                   DEPENDS tabulate_albedo)
target_sources(raymill_scene PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/albedo_tables.cpp)

if(RAYMILL_HAS_CUDA)
    add_room(render EXCEPT no_cuda USES scene image LIBRARIES raymill_cuda_kernels CUDA::cudart_static)
else()
    add_room(render EXCEPT /cuda_ USES scene image)
endif()
target_link_libraries(raymill_render PRIVATE ${CMAKE_DL_LIBS})

add_room(dataset USES job image LIBRARIES PkgConfig::deflate)
add_room(cluster USES base LIBRARIES MPI::MPI_CXX ${CMAKE_DL_LIBS})
add_room(pipeline USES render dataset cluster)

add_room(export USES dataset kernels)
file(READ export/report/page.css report_style)
file(READ export/report/page.js report_script)
configure_file(export/report/page.h.in generated/export/report/page.h @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS export/report/page.css export/report/page.js)

file(GLOB commands CONFIGURE_DEPENDS cli/*.cpp)
add_library(raymill_cli OBJECT ${commands})  # the tests link it to a stand-in for CUDA too
target_link_libraries(raymill_cli PUBLIC raymill_pipeline raymill_export PRIVATE CLI11::CLI11)
add_executable(raymill)
target_link_libraries(raymill PRIVATE raymill_cli)
set_target_properties(raymill PROPERTIES BUILD_RPATH "$ORIGIN/oidn/runtime")  # see scripts/install-denoiser
