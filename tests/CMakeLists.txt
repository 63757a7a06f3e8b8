find_package(doctest REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/tests/(fake_cuda|fake_oidn|fault_injection|fuzz)/")
add_executable(raymill_tests ${sources})
# Most of a file's time goes to the libraries' templates, so a folder's tests are compiled together.
set_target_properties(raymill_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
foreach(source IN LISTS sources)
    if(source MATCHES "/([a-z]+)/[a-z_]+_test.cpp$")
        set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${CMAKE_MATCH_1})
    endif()
endforeach()
target_include_directories(raymill_tests PRIVATE .)
target_include_directories(raymill_tests SYSTEM PRIVATE ${STB_INCLUDE_DIR})
target_link_libraries(raymill_tests PRIVATE raymill_pipeline raymill_export doctest::doctest PkgConfig::openexr
                      PkgConfig::textures draco::draco meshoptimizer::meshoptimizer)
target_compile_definitions(raymill_tests PRIVATE DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
target_compile_options(raymill_tests PRIVATE -O1)  # builds in half the time

add_library(raymill_fault_injection MODULE fault_injection/fault_injection.cpp)
set_target_properties(raymill_fault_injection PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                      CXX_VISIBILITY_PRESET default)
target_link_libraries(raymill_fault_injection PRIVATE ${CMAKE_DL_LIBS})
add_dependencies(raymill_tests raymill raymill_fault_injection)

# The whole program, with these in place of the CUDA runtime and the kernels. Since they define every
# symbol that it uses of those, the linker takes nothing from the real libraries.
if(RAYMILL_HAS_CUDA)
    target_compile_definitions(raymill_tests PRIVATE RAYMILL_HAS_CUDA)
    target_link_libraries(raymill_tests PRIVATE CUDA::cudart_static)

    add_library(fake_cuda OBJECT fake_cuda/runtime.cpp fake_cuda/kernels.cpp)
    target_include_directories(fake_cuda PRIVATE .)
    target_include_directories(fake_cuda SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
    target_link_libraries(fake_cuda PRIVATE raymill_loader)
    add_executable(raymill_fake_cuda $<TARGET_OBJECTS:fake_cuda>)
    target_link_libraries(raymill_fake_cuda PRIVATE raymill_cli)
    add_dependencies(raymill_tests raymill_fake_cuda)

    add_library(fake_oidn SHARED fake_oidn/oidn.cpp)
    set_target_properties(fake_oidn PROPERTIES OUTPUT_NAME OpenImageDenoise SOVERSION 2 CXX_VISIBILITY_PRESET default
                          LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/fake-oidn/lib)
    add_dependencies(raymill_fake_cuda fake_oidn)
    if(RAYMILL_PYTHON)
        add_python_package(raymill_python_fake_cuda ${PROJECT_BINARY_DIR}/python-fake-cuda $<TARGET_OBJECTS:fake_cuda>)
    endif()
endif()

# The whole program with MPICH, whose launcher and whose failures differ from Open MPI's. This
# communicator is linked first, so the linker takes none from the cluster layer.
pkg_check_modules(mpich IMPORTED_TARGET mpich)
if(mpich_FOUND)
    add_executable(raymill_mpich ${PROJECT_SOURCE_DIR}/src/cluster/communicator.cpp)
    target_compile_options(raymill_mpich PRIVATE -O1)
    target_link_libraries(raymill_mpich PRIVATE PkgConfig::mpich raymill_cli)
    add_dependencies(raymill_tests raymill_mpich)
endif()

add_test(NAME raymill_tests COMMAND raymill_tests WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
