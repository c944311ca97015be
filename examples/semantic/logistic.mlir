// A logistic regression on three columns, for `heliox compile` or `heliox opt`.
!row = !semantic.secret<3, sample>
!number = !semantic.secret<sample>

"heliox.program"() ({
^bb0(%argument: !row):
  %x = "semantic.input"(%argument) {
    name = "patient", columns = ["age", "pressure", "cholesterol"],
    low = [18.0, 80.0, 100.0], high = [100.0, 200.0, 400.0]
  } : (!row) -> !row
  %weights = "semantic.constant"() {value = [0.04, 0.02, 0.005]} : () -> tensor<3xf64>
  %bias = "semantic.constant"() {value = -6.5} : () -> tensor<f64>
  %product = "semantic.dot"(%x, %weights) : (!row, tensor<3xf64>) -> !number
  %score = "semantic.add"(%product, %bias) : (!number, tensor<f64>) -> !number
  %risk = "semantic.apply"(%score) {function = "sigmoid"} : (!number) -> !number
  %output = "semantic.output"(%risk) {name = "risk"} : (!number) -> !number
  "heliox.yield"(%output) : (!number) -> ()
}) {params = "none"} : () -> ()
