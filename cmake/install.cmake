# `cmake --install` and CPack give the same tree, which may be moved:
#   bin/              raymill, and raymill-loader, which it starts
#   lib/raymill/      the libraries that a node is unlikely to have; see bundle.cmake
#   share/raymill/    the examples and the manual, laid out as in the checkout

# One run path serves before and after installing. To make room for another, CMake would pad it with
# empty entries, and those make the loader search the working directory.
get_target_property(denoiser_runtime raymill BUILD_RPATH)
set(run_path ${denoiser_runtime} "$ORIGIN/../lib/raymill" ${library_folders})
set(programs raymill raymill-loader)
if(TARGET raymill-no-mpi)
    list(APPEND programs raymill-no-mpi)
endif()
foreach(program IN LISTS programs)
    set_target_properties(${program} PROPERTIES INSTALL_RPATH "${run_path}" BUILD_WITH_INSTALL_RPATH ON)
    # An RPATH, unlike a RUNPATH, also serves the libraries that the bundled ones need.
    target_link_options(${program} PRIVATE LINKER:--disable-new-dtags)
endforeach()

# These two functions pass their further arguments on to install(). `folder` is below the prefix.
function(install_libraries folder)
    install(CODE "
        set(folder \"\${CMAKE_INSTALL_PREFIX}/${folder}\")
        set(program [[$<TARGET_FILE:raymill>]])
        set(assimp [[$<TARGET_SONAME_FILE:assimp::assimp>]])
        set(objdump [[${CMAKE_OBJDUMP}]])
        set(mpi_libraries [[${MPI_CXX_LIBRARIES}]])
        include([[${PROJECT_SOURCE_DIR}/cmake/bundle.cmake]])" ${ARGN})
endfunction()

function(install_examples_and_manual folder)
    install(FILES README.md DESTINATION ${folder} ${ARGN})
    install(DIRECTORY configs scenes docs DESTINATION ${folder} ${ARGN})
    install(DIRECTORY scripts/slurm DESTINATION ${folder}/scripts USE_SOURCE_PERMISSIONS ${ARGN})
    install(DIRECTORY scripts/examples DESTINATION ${folder}/scripts USE_SOURCE_PERMISSIONS ${ARGN}
            FILES_MATCHING PATTERN "*.py" PATTERN __pycache__ EXCLUDE)
endfunction()

install(TARGETS raymill raymill-loader DESTINATION bin)
install_libraries(lib/raymill)
install_examples_and_manual(share/raymill)
if(RAYMILL_PYTHON)
    include(${CMAKE_CURRENT_LIST_DIR}/wheel.cmake)
endif()

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME raymill-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR})
include(CPack)
