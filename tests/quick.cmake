# The tests that `make test-aarch64` emulates. Each takes seconds, needs no CUDA stand-in, and
# starts no other program, which qemu-user would not follow.
add_custom_target(quick_tests)

function(heliox_quick_test name program)
  set_tests_properties(${name} PROPERTIES LABELS quick)
  add_dependencies(quick_tests ${program})
endfunction()

foreach(name backend/encoder backend/sampler
             base/containers base/errors base/objects base/packing base/random base/threads
             circuits/polynomials
             compile/capture compile/random_regions
             device/tensor
             engine/equations engine/meaning engine/words
             io/bad_files io/compatibility io/contracts io/csv io/npy io/round_trips
             ir/bad_text ir/text
             kernel/arithmetic kernel/cpu_primitives kernel/random_graphs kernel/transforms
             math/basis math/modular math/primes math/word32 math/word64
             params/planner params/presets
             semantic/client semantic/formula)
  string(REPLACE "/" "_" program ${name})
  heliox_quick_test(${name} ${program})
endforeach()
