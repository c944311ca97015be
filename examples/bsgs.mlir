// A matrix with six diagonals times a vector, in three baby steps and two giant steps:
//
//     y = sum over g of rotate(sum over b of d[3g + b] * rotate(x, b), 3g)
//
// Diagonal 3g + b is encoded already rotated by -3g. The text is as plain as the formula, and even
// rotates x twice by each step. The passes remove the repeats, and lift x once for both steps:
//
//     heliox opt examples/bsgs.mlir --passes reuse-intermediates,hoist-rotations --report
//     heliox bench examples/bsgs.mlir --passes none
//     heliox bench examples/bsgs.mlir

!fresh = !ckks.ciphertext<depth = 0, scale = default, components = 2, domain = ntt, form = montgomery>
!diagonal = !ckks.plaintext<depth = 0, scale = default, domain = ntt, form = montgomery>

"heliox.program"() ({
^bb0(%x: !fresh):
  // A rotation takes its step from its key.
  %by1 = "heliox.material"() {name = "rotation.1"} : () -> !ckks.rotation_key<step = 1, depth = 0>
  %by2 = "heliox.material"() {name = "rotation.2"} : () -> !ckks.rotation_key<step = 2, depth = 0>
  %by3 = "heliox.material"() {name = "rotation.3"} : () -> !ckks.rotation_key<step = 3, depth = 0>
  %d0 = "heliox.material"() {name = "diagonal.0"} : () -> !diagonal
  %d1 = "heliox.material"() {name = "diagonal.1"} : () -> !diagonal
  %d2 = "heliox.material"() {name = "diagonal.2"} : () -> !diagonal
  %d3 = "heliox.material"() {name = "diagonal.3"} : () -> !diagonal
  %d4 = "heliox.material"() {name = "diagonal.4"} : () -> !diagonal
  %d5 = "heliox.material"() {name = "diagonal.5"} : () -> !diagonal

  // g = 0
  %x1 = "ckks.rotate"(%x, %by1)
  %x2 = "ckks.rotate"(%x, %by2)
  %near = "ckks.sum_plain_products"(%x, %d0, %x1, %d1, %x2, %d2)

  // g = 1
  %again1 = "ckks.rotate"(%x, %by1)
  %again2 = "ckks.rotate"(%x, %by2)
  %inner = "ckks.sum_plain_products"(%x, %d3, %again1, %d4, %again2, %d5)
  %far = "ckks.rotate"(%inner, %by3)

  %sum = "ckks.add"(%near, %far)
  %y = "ckks.rescale"(%sum)
  "heliox.yield"(%y)
}) {preset = "n13-s40-d2"}
