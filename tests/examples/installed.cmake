# Installs BUILD into a scratch prefix, builds SOURCE against that prefix alone, and runs it.
set(prefix ${BUILD}/tests/installed)
file(REMOVE_RECURSE ${prefix})

function(run)
  execute_process(COMMAND ${ARGN} RESULT_VARIABLE status)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "${ARGN}: ${status}")
  endif()
endfunction()

if(SANITIZE)
  set(flags -fsanitize=address,undefined)
endif()
run(${CMAKE_COMMAND} --install ${BUILD} --prefix ${prefix})
run(${COMPILER} -std=c11 -Wall -Wextra -Wpedantic -Werror ${flags} -I${prefix}/include ${SOURCE}
    -L${prefix}/${LIBDIR} -Wl,-rpath,${prefix}/${LIBDIR} -lheliox -o ${prefix}/example)
run(${prefix}/example)
file(REMOVE_RECURSE ${prefix})
