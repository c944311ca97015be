"""What skl2onnx really writes."""

import numpy as np
import pytest
from graphs import SMALL, check, reference
from skl2onnx import to_onnx
from sklearn import datasets, linear_model, preprocessing
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC, LinearSVR

import heliox as hx
import heliox.onnx

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

IRIS = datasets.load_iris()
ROWS = IRIS.data.astype(np.float32)
CLASSES = {
    "two": np.where(IRIS.target == 1, 4, 9),
    "three": IRIS.target,
    "named": IRIS.target_names[IRIS.target],
    "two named": np.where(IRIS.target == 1, "1", "other"),
}
CLASSIFIERS = {
    "logistic": linear_model.LogisticRegression,
    "ridge": linear_model.RidgeClassifier,
    "svm": LinearSVC,
    "discriminant": LinearDiscriminantAnalysis,
    "hinge": lambda: linear_model.SGDClassifier(random_state=1),
    "log loss": lambda: linear_model.SGDClassifier("log_loss", alpha=0.1, random_state=1),
    "one or the rest": lambda: OneVsRestClassifier(linear_model.LogisticRegression()),
    "mlp": lambda: MLPClassifier((6, 5), solver="lbfgs", max_iter=30, random_state=1),
}


def converted(*steps, targets=None):
    estimator = make_pipeline(*steps) if len(steps) > 1 else steps[0]
    return to_onnx(estimator.fit(ROWS, targets), ROWS[:1])


@pytest.mark.parametrize("classes", CLASSES)
@pytest.mark.parametrize("name", CLASSIFIERS)
def test_classifiers(name, classes):
    model = converted(CLASSIFIERS[name](), targets=CLASSES[classes])
    check(model, {"X": ROWS})
    if name != "mlp":  # nothing is left to approximate
        assert hx.from_onnx(model, calibrate=ROWS, **SMALL).params.depth <= 2


@pytest.mark.parametrize(
    "regressor",
    [
        linear_model.LinearRegression(),
        linear_model.Lasso(0.1),
        MLPRegressor(hidden_layer_sizes=4, activation="tanh", max_iter=5, random_state=1),
        LinearSVR(random_state=1),
    ],
    ids=lambda regressor: type(regressor).__name__,
)
def test_regressors(regressor):
    check(converted(preprocessing.StandardScaler(), regressor, targets=IRIS.target), {"X": ROWS})


def test_several_targets():
    check(converted(linear_model.Ridge(), targets=ROWS[:, :2]), {"X": ROWS})
    model = converted(MLPRegressor(max_iter=5, random_state=1), targets=ROWS[:, :2])
    (column,) = reference(model, {"X": ROWS}).values()
    results = heliox.onnx.read(model, calibrate=ROWS)(ROWS)
    np.testing.assert_allclose(results, column.reshape(len(ROWS), 2, 1), atol=1e-5)


@pytest.mark.parametrize(
    "transformer",
    [
        preprocessing.MinMaxScaler(),
        preprocessing.MinMaxScaler(clip=True),
        preprocessing.MaxAbsScaler(),
        preprocessing.RobustScaler(),
        preprocessing.Normalizer(),
        preprocessing.PolynomialFeatures(),
        PCA(2, whiten=True),
    ],
    ids=repr,
)
def test_transformers(transformer):
    check(converted(transformer), {"X": ROWS})


@pytest.mark.parametrize(
    "classifier",
    [linear_model.LogisticRegression(), MLPClassifier(8, solver="lbfgs", alpha=1, random_state=1)],
    ids=["logistic", "mlp"],
)
def test_labels_of_real_data_under_encryption(classifier):
    rows, classes = datasets.load_breast_cancer(return_X_y=True)
    rows = rows.astype(np.float32)
    pipeline = make_pipeline(preprocessing.StandardScaler(), classifier)
    model = to_onnx(pipeline.fit(rows[::2], classes[::2]), rows[:1])
    plan = hx.from_onnx(model, calibrate=rows[::2], margin=1, max_error=0.5, batch=284, **SMALL)
    labels = plan.evaluate(rows[1::2])["output_label"]
    assert np.mean(labels == reference(model, {"X": rows[1::2]})["output_label"]) >= 0.99
