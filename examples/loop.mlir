// Sums each slot with the next `count` slots. The count is a host scalar, given with each run:
//
//     heliox opt examples/loop.mlir --passes none --emit c-engine
//     heliox bench examples/loop.mlir --integer 7

!fresh = !ckks.ciphertext<depth = 0, scale = default, components = 2, domain = ntt, form = montgomery>
!left = !ckks.rotation_key<step = 1, depth = 0>

"heliox.program"() ({
^bb0(%x: !fresh, %count: tensor<i64>):
  %by1 = "heliox.material"() {name = "rotation.1"} : () -> !left

  // A region reads only its own inputs: the index, the value that it carries, and then the rest.
  %y = "control.for"(%count, %x, %x, %by1) ({
  ^bb0(%index: tensor<i64>, %sum: !fresh, %term: !fresh, %key: !left):
    %shifted = "ckks.rotate"(%sum, %key)
    %longer = "ckks.add"(%shifted, %term)
    "heliox.yield"(%longer)
  })
  "heliox.yield"(%y)
}) {preset = "n13-s40-d2"}
