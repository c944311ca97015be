// The product of two polynomials, by way of the NTT. One transform has its schedule chosen here.
// Passes can choose for the other two, and every choice gives the same words:
//
//     heliox bench examples/ntt_choice.mlir
//     heliox bench examples/ntt_choice.mlir \
//         --passes 'assign-ntt{algorithm=radix2_compact},select-ntt{device=cpu}'

!coefficients = !rns.polynomial<primes = "0-2", domain = coefficient, form = montgomery>

"heliox.program"() ({
^bb0(%a: !coefficients, %b: !coefficients):
  %fa = "ntt.forward"(%a) {ntt_algorithm = "radix2_compact", ntt_width = 4}
  %fb = "ntt.forward"(%b)
  %product = "rns.multiply"(%fa, %fb)
  %c = "ntt.inverse"(%product)
  "heliox.yield"(%c)
}) {preset = "n13-s40-d2"}
