# Jobs of real processes. Open MPI leaks, and only slow unwinding tells its blocks from ours. So
# LeakSanitizer watches one job, and the same scenarios among threads in tests/group.
function(add_mpi_test name)
  set(leaks detect_leaks=0)
  if(name STREQUAL "examples/mpi/matrix")
    set(leaks fast_unwind_on_malloc=0:suppressions=${CMAKE_CURRENT_SOURCE_DIR}/leaks.txt)
  endif()
  add_test(NAME ${name} COMMAND sh ${ARGN})
  set_tests_properties(${name} PROPERTIES TIMEOUT 600 SKIP_REGULAR_EXPRESSION "SKIPPED"
                       ENVIRONMENT "MPIEXEC=${MPIEXEC_EXECUTABLE};LSAN_OPTIONS=${leaks}")
endfunction()
set(launch ${CMAKE_CURRENT_SOURCE_DIR}/launch.sh)

add_executable(dist_ranks ranks.c ../group/rank.c ../group/same_words.c ../group/disagreements.c)
target_include_directories(dist_ranks PRIVATE ..)
target_link_libraries(dist_ranks PRIVATE heliox_static heliox_mpi)
target_link_options(dist_ranks PRIVATE LINKER:--as-needed)

add_executable(dist_rules rules.c ../group/rank.c ${PROJECT_SOURCE_DIR}/src/dist/mpi.c)
target_include_directories(dist_rules PRIVATE ..)
target_link_libraries(dist_rules PRIVATE heliox_static MPI::MPI_C)

add_library(dist_dying MODULE dying.c ${PROJECT_SOURCE_DIR}/src/dist/mpi.c)
target_include_directories(dist_dying PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(dist_dying PRIVATE MPI::MPI_C)

foreach(ranks 1 2 3)
  add_mpi_test(dist/ranks${ranks} ${launch} ${ranks} $<TARGET_FILE:dist_ranks> cpu host)
endforeach()
foreach(rule single errors)
  add_mpi_test(dist/${rule} ${launch} 1 $<TARGET_FILE:dist_rules> ${rule})
endforeach()
add_mpi_test(dist/large ${launch} 2 $<TARGET_FILE:dist_ranks> large)
add_mpi_test(dist/gpus ${CMAKE_CURRENT_SOURCE_DIR}/gpus.sh $<TARGET_FILE:dist_ranks>)
add_mpi_test(dist/command ${CMAKE_CURRENT_SOURCE_DIR}/command.sh $<TARGET_FILE:heliox_command> cpu
             $<TARGET_FILE:dist_dying>)
foreach(name search matrix)
  add_mpi_test(examples/mpi/${name} ${launch} 3 $<TARGET_FILE:mpi_${name}>)
endforeach()
