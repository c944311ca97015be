# The wheel's native files, below the package `heliox`: bin/heliox, lib/ and licenses/.

# dlopen searches these too, which is how NVRTC is found in NVIDIA's packages for CUDA 13 and 12.
set(site_packages $ORIGIN/../..)
set(search_path $ORIGIN/../lib ${site_packages}/nvidia/cu13/lib ${site_packages}/nvidia/cuda_nvrtc/lib)
set_target_properties(heliox_shared heliox_command PROPERTIES INSTALL_RPATH "${search_path}")
install(TARGETS heliox_shared DESTINATION heliox/lib)
install(TARGETS heliox_command DESTINATION heliox/bin)

# Copies a library under the name that the loader asks for, with the licence from its own package.
function(carry_library name path)
  execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${path} OUTPUT_VARIABLE headers)
  if(NOT headers MATCHES "SONAME +([^\n]+)")
    message(FATAL_ERROR "${path} is not a shared library, which the wheel needs of ${name}.")
  endif()
  get_filename_component(file ${path} REALPATH)
  install(PROGRAMS ${file} DESTINATION heliox/lib RENAME ${CMAKE_MATCH_1})

  find_file(${name}_LICENSE NAMES copyright LICENSE COPYING NO_DEFAULT_PATH
            PATHS ${${name}_PREFIX}/share/doc/lib${name}-dev ${${name}_PREFIX}/share/licenses/lib${name}
                  ${${name}_PREFIX}/share/licenses/${name})
  if(${name}_LICENSE)
    get_filename_component(file ${${name}_LICENSE} REALPATH)
    install(FILES ${file} DESTINATION heliox/licenses RENAME lib${name}.txt)
  else()
    message(WARNING "No licence of lib${name} was found. To give this wheel to others, build it with "
                    "-C cmake.define.${name}_LICENSE=FILE.")
  endif()
endfunction()

carry_library(sodium ${pkgcfg_lib_sodium_sodium})
carry_library(jansson ${pkgcfg_lib_jansson_jansson})
