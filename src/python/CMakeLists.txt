# The Python module. The build folder gets a package that works in place: PYTHONPATH=build/python.
if(NOT RAYMILL_PYTHON)
    return()
endif()

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

# Only module.cpp and bindings/ know of Python.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/module\\.cpp$")
add_library(raymill_client STATIC ${sources})
set_target_properties(raymill_client PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(raymill_client PRIVATE $<$<CONFIG:Release>:-O2>)
target_link_libraries(raymill_client PUBLIC raymill_frames)

# Another package may have loaded an Assimp of the same name, whose structures differ. So the module
# opens Assimp by its path. This object is linked first, so the linker takes none from the assets layer.
add_library(raymill_package_assimp OBJECT ${PROJECT_SOURCE_DIR}/src/assets/assimp/library.cpp)
target_link_libraries(raymill_package_assimp PRIVATE raymill_assets)
target_include_directories(raymill_package_assimp SYSTEM PRIVATE
                           $<TARGET_PROPERTY:assimp::assimp,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_definitions(raymill_package_assimp PRIVATE
                           RAYMILL_ASSIMP_LIBRARY="$ORIGIN/lib/raymill/$<TARGET_SONAME_FILE_NAME:assimp::assimp>")

file(CONFIGURE OUTPUT exports.map CONTENT "{ global: PyInit__core; local: *; };\n")

# This target builds every package, and the programs that a wheel holds.
add_custom_target(raymill_packages ALL)
add_dependencies(raymill_packages raymill)
if(TARGET raymill-no-mpi)
    add_dependencies(raymill_packages raymill-no-mpi)
endif()

# Makes the target `name`, and the package `folder`/raymill around it. Further arguments are sources.
function(add_python_package name folder)
    nanobind_add_module(${name} NB_SUPPRESS_WARNINGS ${PROJECT_SOURCE_DIR}/src/python/module.cpp ${ARGN})
    target_link_libraries(${name} PRIVATE raymill_package_assimp raymill_client)
    # PyTorch has a CUDA runtime of its own, which must not be mixed up with the static one.
    target_link_options(${name} PRIVATE LINKER:--version-script=${PROJECT_BINARY_DIR}/src/python/exports.map)
    # With an RPATH, unlike a RUNPATH, the interpreter's own RPATH is searched too. That gives a conda
    # environment its own libstdc++, which PyTorch needs if it is imported later.
    target_link_options(${name} PRIVATE LINKER:--disable-new-dtags)
    set(run_path "$ORIGIN/lib/raymill" ${library_folders})
    set_target_properties(${name} PROPERTIES INSTALL_RPATH "${run_path}" BUILD_WITH_INSTALL_RPATH ON)
    add_dependencies(${name} raymill-loader)
    add_dependencies(raymill_packages ${name})

    set(package ${folder}/raymill)
    set_target_properties(${name} PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
    file(MAKE_DIRECTORY ${package}/bin ${package}/lib/raymill)
    add_custom_command(TARGET ${name} POST_BUILD VERBATIM
                       COMMAND ${CMAKE_COMMAND} -E create_symlink $<TARGET_SONAME_FILE:assimp::assimp>
                               ${package}/lib/raymill/$<TARGET_SONAME_FILE_NAME:assimp::assimp>)
    file(GLOB entries CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/python/raymill/*)
    list(FILTER entries EXCLUDE REGEX "__pycache__$")
    foreach(entry IN LISTS entries)
        cmake_path(GET entry FILENAME entry_name)
        file(CREATE_LINK ${entry} ${package}/${entry_name} SYMBOLIC)
    endforeach()
    foreach(program raymill raymill-loader)
        file(CREATE_LINK ${PROJECT_BINARY_DIR}/${program} ${package}/bin/${program} SYMBOLIC)
    endforeach()
endfunction()

add_python_package(raymill_python ${PROJECT_BINARY_DIR}/python)
if(TARGET nanobind-static)
    target_compile_options(nanobind-static PRIVATE -w)
endif()
