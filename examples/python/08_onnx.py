"""A scikit-learn model classifies encrypted flowers. It needs `heliox[onnx]` and skl2onnx."""

import numpy as np
from skl2onnx import to_onnx
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import heliox as hx

iris = load_iris()
flowers, species = iris.data.astype(np.float32), iris.target_names[iris.target]
known, new = flowers[::2], flowers[1::2]
model = make_pipeline(StandardScaler(), LogisticRegression()).fit(known, species[::2])

# A path to an .onnx file does as well. The samples show the compiler what ranges to expect.
plan = hx.from_onnx(to_onnx(model, known[:1]), calibrate=known, batch=len(new))
print(plan.explain())

secret, keys = plan.keygen()
results = plan.decrypt(plan.run(plan.encrypt(secret, new), keys), secret)

# The server computed scores. Decryption took their softmax, and looked up the labels.
labels, shares = results["output_label"], results["output_probability"]
print(f"the last is {labels[-1]}, with probability {shares[-1].max():.3f}")
assert (labels == model.predict(new)).all()
assert np.abs(shares - model.predict_proba(new)).max() <= 1e-3
