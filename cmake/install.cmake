# `cmake --install` and CPack give the same tree, which may be moved:
#   bin/              raymill, and raymill-loader, which it starts
#   lib/raymill/      the libraries that a node is unlikely to have; see bundle.cmake
#   share/raymill/    the examples and the manual, laid out as in the checkout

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

folders_of(folders ${cxx_runtime} ${MPI_CXX_LIBRARIES} fmt::fmt draco::draco assimp::assimp
           meshoptimizer::meshoptimizer ${openexr_LINK_LIBRARIES} ${deflate_LINK_LIBRARIES}
           ${xxhash_LINK_LIBRARIES} ${textures_LINK_LIBRARIES} ${SPNG_LIBRARY})

# One run path serves before and after installing. To make room for another, CMake would pad it with
# empty entries, and those make the loader search the working directory.
get_target_property(denoiser_runtime raymill BUILD_RPATH)
set(run_path ${denoiser_runtime} "$ORIGIN/../lib/raymill" ${folders})
set_target_properties(raymill raymill-loader PROPERTIES INSTALL_RPATH "${run_path}" BUILD_WITH_INSTALL_RPATH ON)
# An RPATH, unlike a RUNPATH, also serves the libraries that the bundled ones need.
target_link_options(raymill PRIVATE LINKER:--disable-new-dtags)
target_link_options(raymill-loader PRIVATE LINKER:--disable-new-dtags)

install(TARGETS raymill raymill-loader DESTINATION bin)
install(CODE "
    set(program [[$<TARGET_FILE:raymill>]])
    set(assimp [[$<TARGET_SONAME_FILE:assimp::assimp>]])
    set(objdump [[${CMAKE_OBJDUMP}]])
    set(mpi_libraries [[${MPI_CXX_LIBRARIES}]])
    include([[${CMAKE_CURRENT_LIST_DIR}/bundle.cmake]])")

install(FILES README.md DESTINATION share/raymill)
install(DIRECTORY configs scenes docs DESTINATION share/raymill)
install(DIRECTORY scripts/slurm DESTINATION share/raymill/scripts USE_SOURCE_PERMISSIONS)
install(DIRECTORY scripts/examples DESTINATION share/raymill/scripts USE_SOURCE_PERMISSIONS
        FILES_MATCHING PATTERN "*.py" PATTERN __pycache__ EXCLUDE)

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME raymill-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
include(CPack)
