# Every library comes from the system, modules or a conda environment.
# scripts/packages.txt lists the Debian packages.
set(RAYMILL_HAS_MPI OFF)
if(RAYMILL_MPI)
    set(MPI_CXX_SKIP_MPICXX ON)
    find_package(MPI COMPONENTS CXX)
    if(MPI_CXX_FOUND)
        set(RAYMILL_HAS_MPI ON)
    else()
        message(NOTICE "raymill: this build has no MPI, because none was found")
    endif()
endif()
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
pkg_check_modules(crypto REQUIRED IMPORTED_TARGET libcrypto)
pkg_check_modules(textures REQUIRED IMPORTED_TARGET libturbojpeg libwebp)
# Not through pkg-config, whose paths are wrong for a package that was unpacked without root.
find_path(SPNG_INCLUDE_DIR spng.h REQUIRED)
find_library(SPNG_LIBRARY spng REQUIRED)
target_include_directories(PkgConfig::textures INTERFACE ${SPNG_INCLUDE_DIR})
target_link_libraries(PkgConfig::textures INTERFACE ${SPNG_LIBRARY})
find_package(draco REQUIRED)
find_package(meshoptimizer REQUIRED)
find_package(assimp REQUIRED)  # 5.2 or later; a version here would refuse other major versions
# Bullet in single precision. Its own CMake and pkg-config files differ from one system to the next.
find_path(BULLET_INCLUDE_DIR btBulletDynamicsCommon.h PATH_SUFFIXES bullet REQUIRED)
set(bullet_libraries "")
foreach(part BulletDynamics BulletCollision LinearMath)
    find_library(${part}_LIBRARY ${part} REQUIRED)
    list(APPEND bullet_libraries ${${part}_LIBRARY})
endforeach()
add_library(raymill_bullet INTERFACE)
target_include_directories(raymill_bullet SYSTEM INTERFACE ${BULLET_INCLUDE_DIR})
target_link_libraries(raymill_bullet INTERFACE ${bullet_libraries})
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

# The folders, other than the system's, that hold these libraries. CMake's own run paths leave out
# whatever the compiler searches anyway, and modules and conda environments put theirs there.
function(folders_of result)
    set(folders "")
    foreach(library IN LISTS ARGN)
        if(TARGET ${library})
            get_target_property(library ${library} LOCATION)
        endif()
        if(IS_ABSOLUTE "${library}" AND library MATCHES "\\.so[.0-9]*$")
            file(REAL_PATH "${library}" library)
            cmake_path(GET library PARENT_PATH folder)
            list(APPEND folders "${folder}")
        endif()
    endforeach()
    list(FILTER folders EXCLUDE REGEX "^(/usr)?/lib(64)?(/${CMAKE_LIBRARY_ARCHITECTURE})?$")
    list(REMOVE_DUPLICATES folders)
    set(${result} "${folders}" PARENT_SCOPE)
endfunction()

folders_of(library_folders ${cxx_runtime} ${MPI_CXX_LIBRARIES} fmt::fmt draco::draco assimp::assimp
           meshoptimizer::meshoptimizer ${openexr_LINK_LIBRARIES} ${deflate_LINK_LIBRARIES}
           ${xxhash_LINK_LIBRARIES} ${crypto_LINK_LIBRARIES}
           ${textures_LINK_LIBRARIES} ${SPNG_LIBRARY} ${bullet_libraries})
