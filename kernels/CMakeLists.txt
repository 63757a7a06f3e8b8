add_library(raymill_kernels INTERFACE)
target_include_directories(raymill_kernels INTERFACE ${PROJECT_SOURCE_DIR})

if(RAYMILL_HAS_CUDA)
    file(GLOB launchers CONFIGURE_DEPENDS cuda/*.cu)
    add_library(raymill_cuda_kernels STATIC ${launchers})
    target_link_libraries(raymill_cuda_kernels PUBLIC raymill_kernels)
    # The kernels' error bounds allow for division and square roots that are two units in the last
    # place off.
    target_compile_options(raymill_cuda_kernels PRIVATE
        -lineinfo -prec-div=false -prec-sqrt=false -ftz=true
        $<$<BOOL:${RAYMILL_WERROR}>:--Werror=all-warnings>)
    # Shading needs neither the largest divisors nor the last bits of exp and pow.
    set_source_files_properties(cuda/shade.cu cuda/shade_moving.cu cuda/record.cu cuda/replay.cu
                                cuda/panes.cu cuda/light_passes.cu cuda/geometry_gradients.cu
                                PROPERTIES COMPILE_OPTIONS -use_fast_math)
endif()
