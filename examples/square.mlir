// x^2, in the three steps that CKKS takes. The default pipeline merges the last two, lowers all of
// it to RNS operations, and fuses those:
//
//     heliox opt examples/square.mlir --report
//     heliox bench examples/square.mlir --passes none
//     heliox bench examples/square.mlir

!fresh = !ckks.ciphertext<depth = 0, scale = default, components = 2, domain = ntt, form = montgomery>

"heliox.program"() ({
^bb0(%x: !fresh):
  // A material is bound apart from the Program. An evaluation key comes with each run.
  %key = "heliox.material"() {name = "relinearization"} : () -> !ckks.relinearization_key<depth = 0>

  // The types of the results follow from the operands, so they can be left out.
  %square = "ckks.square"(%x)                  // three components, and the scale squared
  %linear = "ckks.relinearize"(%square, %key)  // two components
  %y = "ckks.rescale"(%linear)                 // depth 1, at its default scale
  "heliox.yield"(%y)
}) {preset = "n13-s40-d2"}
