"""hx.compile: Eager is the oracle for the words, and NumPy for the numbers."""

import argparse
import collections
import functools
import pickle
import sys
import types
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import heliox as hx

A, B = np.array([1.0, -2.0, 0.5]), np.array([0.25, 3.0, -1.5])


def same_words(a, b):
    return (a.depth, a.scale) == (b.depth, b.scale) and np.array_equal(a.words(), b.words())


def square_and_shift(x, keys, step=1):
    return (x * x + B).relinearize(keys).rescale().rotate(step, keys)


@pytest.mark.parametrize("word_bits", [32, 64])
def test_it_gives_eagers_words(make_party, word_bits):
    party = make_party(word_bits=word_bits)
    compiled = hx.compile(square_and_shift)
    for message in (A, B):
        x = party.encrypt(message)
        y = compiled(x, party.keys)
        assert same_words(y, square_and_shift(x, party.keys))
        assert party.holds(y, (message**2 + B)[1:])
    assert compiled.captures == 1
    assert repr(compiled) == "<Compiled square_and_shift, specializations: 1>"


def test_a_result_outlasts_the_next_call(party):
    double = hx.compile(lambda x: x + x)
    first, second = double(party.encrypt(A)), double(party.encrypt(B))
    assert party.holds(first, 2 * A) and party.holds(second, 2 * B)


def test_it_specializes_on_states_and_constants(party, x):
    compiled, keys = hx.compile(square_and_shift), party.keys
    calls = [
        ((x, keys), {}),
        ((party.encrypt(A, depth=1), keys), {}),
        ((party.encrypt([A, B]), keys), {}),
        ((x, keys, 2), {}),
        ((x, keys), {"step": -3}),
    ]
    for args, kwargs in calls * 2:
        assert same_words(compiled(*args, **kwargs), square_and_shift(*args, **kwargs))
    assert compiled.captures == len(calls)


def test_one_capture_serves_every_key_set(party, make_party):
    compiled = hx.compile(square_and_shift)
    for each in (party, make_party()):
        assert each.holds(compiled(each.encrypt(A), each.keys), (A**2 + B)[1:])
    assert compiled.captures == 1
    with pytest.raises(hx.Error, match="key set"):
        compiled(each.encrypt(A), party.keys)


def test_equal_states_of_other_parameters_are_captured_apart(party, make_party):
    double = hx.compile(lambda x: x + x)
    for each in (party, make_party(depth=2, rotations=())):
        assert each.holds(double(each.encrypt(A)), 2 * A)


def test_the_least_recently_used_goes_first(party, x):
    shifted = hx.compile(lambda x, by: x + by, capacity=2)
    for by in (1, 2, 1, 3, 1):
        assert party.holds(shifted(x, by), A + by)
    assert shifted.captures == 3
    assert party.holds(shifted(x, 2), A + 2) and shifted.captures == 4


def test_structures_go_in_and_come_out(party, x):
    pair = collections.namedtuple("pair", "sum rest")

    @hx.compile
    def mix(values, *, named):
        return pair(values[0] + values[1], {"same": named["c"], "depth": values[0].depth})

    found = mix([x, party.encrypt(B)], named={"c": x})
    assert party.holds(found.sum, A + B) and same_words(found.rest["same"], x)
    assert found.rest["depth"] == 0


def test_an_array_argument_counts_by_its_numbers(party, x):
    shifted, by = hx.compile(lambda x, by: x + by), B.copy()
    assert party.holds(shifted(x, by), A + B) and party.holds(shifted(x, B.copy()), A + B)
    assert shifted.captures == 1
    by[0] = 7
    assert party.holds(shifted(x, by), A + by)


def test_a_key_that_it_closes_over_may_change(party, make_party):
    keys = party.keys
    compiled = hx.compile(lambda x: x.rotate(1, keys))
    assert party.holds(compiled(party.encrypt(A)), A[1:])
    other = make_party()
    keys = other.keys
    assert other.holds(compiled(other.encrypt(A)), A[1:])


def test_keys_that_overlap_count_as_their_union(party):
    short = party.engine.evaluation_keys(party.secret, [1, 5], depth=1)

    def circuit(x, first, second):
        return x.rotate(1, first).rotate(5, first).rotate(1, second)

    x, union = party.encrypt(np.arange(9), depth=1), short | party.keys
    y = hx.compile(lambda x, second: circuit(x, short, second))(x, party.keys)
    assert party.holds(y, [7, 8, 0]) and same_words(y, circuit(x, union, union))


def test_keys_in_the_closure_are_not_taken_for_an_argument(party, make_party, x):
    keys = party.keys
    compiled = hx.compile(lambda x, unused: x.rotate(1, keys))
    for unused in (keys, make_party().keys):
        assert party.holds(compiled(x, unused), A[1:])
    assert compiled.captures == 1


class Layer:
    def __init__(self):
        self.bias = B.copy()

    @hx.compile
    def forward(self, x):
        return x + self.bias


class Slotted:
    __slots__ = ("bias",)


def by_closure():
    bias = B

    def change():
        nonlocal bias
        bias = 2 * B

    return lambda x: x + bias, change


def in_place():
    bias = B.copy()
    return lambda x: x + bias, lambda: np.multiply(bias, 2, out=bias)


class Tensor:
    """As PyTorch's or a pandas Series, it shows its numbers only through __array__."""

    def __init__(self, numbers):
        self._hidden = numbers

    def __array__(self, dtype=None, copy=None):
        return self._hidden


def in_another_librarys_array():
    numbers = B.copy()
    bias = Tensor(numbers)
    return lambda x: x + bias, lambda: np.multiply(numbers, 2, out=numbers)


def through_a_read_only_view():
    bias = B.copy()
    view = bias[:]
    view.flags.writeable = False
    return lambda x: x + view, lambda: np.multiply(bias, 2, out=bias)


def by_global():
    namespace = {"__name__": "model", "bias": B}
    return eval("lambda x: x + bias", namespace), lambda: namespace.update(bias=2 * B)


def by_attribute_of(make):
    def case():
        holder = make()
        holder.bias = B
        return lambda x: x + holder.bias, lambda: setattr(holder, "bias", 2 * B)

    return case


def in_a_container(make):
    def case():
        held = make([B])
        return lambda x: x + held[0], lambda: held.__setitem__(0, 2 * B)

    return case


def as_a_list_of_numbers():
    bias = list(B)
    return lambda x: x + bias, lambda: bias.__setitem__(slice(None), 2 * B)


def in_a_helper():
    helper, change = in_place()
    return lambda x: helper(x), change


def as_a_default():
    bias = B.copy()
    return lambda x, bias=bias: x + bias, lambda: np.multiply(bias, 2, out=bias)


def in_a_partial():
    bias = B.copy()
    function = functools.partial(lambda bias, x: x + bias, bias)
    return function, lambda: np.multiply(bias, 2, out=bias)


def in_a_compiled_method():
    layer = Layer()
    return lambda x: layer.forward(x), lambda: np.multiply(layer.bias, 2, out=layer.bias)


def through(kind, use):
    def case():
        bias = B.copy()
        holder = kind(bias)
        return lambda x: use(holder, x), lambda: np.multiply(bias, 2, out=bias)

    return case


class Shift:
    def __init__(self, bias):
        self.w0 = bias

    def __matmul__(self, x):
        return x + self.w0


class Settings:
    def __init__(self, bias):
        self._entries = {"bias": bias}

    def __getattr__(self, name):
        return self._entries[name]


class ShiftWithArray(Shift):
    def __array__(self, dtype=None, copy=None):
        return A


def by_replacing(name, replacement):
    def case():
        def function(x, bias=B):
            return x + bias

        return function, lambda: setattr(function, name, getattr(replacement, name))

    return case


def in_a_polynomial():
    line = np.polynomial.Polynomial([0, 1])
    return lambda x: x + line(B), lambda: np.multiply(line.coef, 2, out=line.coef)


def by_a_mask():
    bias = np.ma.array(B, mask=False)
    return lambda x: x + np.ma.filled(bias, 2 * B), lambda: bias.mask.fill(True)


@pytest.mark.parametrize(
    "case",
    [
        by_closure,
        in_place,
        in_another_librarys_array,
        through_a_read_only_view,
        by_global,
        by_attribute_of(Layer),
        by_attribute_of(Slotted),
        by_attribute_of(types.SimpleNamespace),
        by_attribute_of(lambda: types.ModuleType("model")),
        by_attribute_of(lambda: type("Model", (), {})),
        by_attribute_of(argparse.Namespace),
        by_attribute_of(lambda: lambda: None),
        in_a_container(list),
        in_a_container(collections.deque),
        in_a_container(collections.UserList),
        in_a_container(lambda entries: dict(enumerate(entries))),
        in_a_container(lambda entries: collections.UserDict(enumerate(entries))),
        as_a_list_of_numbers,
        in_a_helper,
        as_a_default,
        in_a_partial,
        in_a_compiled_method,
        through(Shift, lambda shift, x: shift @ x),
        through(ShiftWithArray, lambda shift, x: shift @ x),
        through(Settings, lambda settings, x: x + settings.bias),
        through(lambda bias: {"bias": bias}.get, lambda get, x: x + get("bias")),
        through(weakref.ref, lambda bias, x: x + bias()),
        by_replacing("__code__", lambda x, bias: x + 2 * bias),
        by_replacing("__defaults__", lambda x, bias=2 * B: None),
        through(Shift, lambda shift, x: x + sum(getattr(shift, f"w{i}") for i in range(1))),
        through(Shift, lambda shift, x: x + sum(vars(shift).values())),
        in_a_polynomial,
        by_a_mask,
    ],
)
def test_an_array_that_it_closes_over_may_change(party, x, case):
    function, change = case()
    compiled = hx.compile(function)
    assert party.holds(compiled(x), A + B) and party.holds(compiled(x), A + B)
    assert compiled.captures == 1
    change()
    assert party.holds(compiled(x), A + 2 * B)


def test_a_module_that_it_imports_may_change(party, x, monkeypatch):
    monkeypatch.setitem(sys.modules, "trained", types.ModuleType("trained"))

    @hx.compile
    def shifted(x):
        from trained import bias

        return x + bias

    for bias in B, 2 * B:
        sys.modules["trained"].bias = bias
        assert party.holds(shifted(x), A + bias)


def test_an_arguments_mask_may_change(party, x):
    compiled = hx.compile(lambda x, bias: x + bias.filled(0))
    assert party.holds(compiled(x, np.ma.array(B, mask=False)), A + B)
    assert party.holds(compiled(x, np.ma.array(B, mask=True)), A)


def test_an_estimator_may_be_fitted_again(party, x):
    model = pytest.importorskip("sklearn.linear_model").LinearRegression()
    compiled = hx.compile(lambda x: x + model.predict(np.eye(3)))
    for bias in B, 2 * B:
        model.fit(np.eye(3), bias)
        assert party.holds(compiled(x), A + bias) and party.holds(compiled(x), A + bias)
    assert compiled.captures == 2


def test_a_method_follows_its_object(party, x):
    first, second = Layer(), Layer()
    second.bias *= 2
    assert party.holds(first.forward(x), A + B) and party.holds(second.forward(x), A + 2 * B)
    first.bias = -B
    assert party.holds(first.forward(x), A - B)


def test_a_value_that_it_closes_over_may_change(party, x):
    plain = party.engine.encode(B)
    compiled = hx.compile(lambda x: x + plain)
    assert party.holds(compiled(x), A + B)
    plain = party.engine.encode(A)
    assert party.holds(compiled(x), 2 * A)


def test_it_takes_a_pipeline(party, x):
    seen = []
    pipelines = [
        "",
        "lower{lowering=coarse once}",
        hx.Pipeline.default().before("eliminate-dead", lambda editor: seen.append(editor.program)),
    ]
    names = []
    for pipeline in pipelines:
        compiled = hx.compile(pipeline=pipeline)(square_and_shift)
        assert same_words(compiled(x, party.keys), square_and_shift(x, party.keys))
        names.append({op.name for op in compiled.prepare(x, party.keys).program.operations})
    assert "ckks.rotate" in names[0] and "rns.mod_up" in names[1] and "ckks.rotate" not in names[2]
    assert len(seen) == 1
    with pytest.raises(hx.Error, match="no-such-pass"):
        hx.compile(square_and_shift, pipeline="no-such-pass")(x, party.keys)


def test_a_profile(party, x):
    profile = hx.compile(square_and_shift).profile(x, party.keys)
    assert profile.as_dict()["steps"] and "traceEvents" in profile.trace()


def test_threads_share_it(party):
    compiled = hx.compile(square_and_shift)
    inputs = [party.encrypt(A * i) for i in range(16)]
    with ThreadPoolExecutor(8) as pool:
        found = list(pool.map(lambda x: compiled(x, party.keys), inputs))
    assert all(map(same_words, found, (square_and_shift(x, party.keys) for x in inputs)))


def test_it_pickles_without_its_plans(party, x):
    compiled = hx.compile(square_and_shift, pipeline="lower, fuse")
    y, copy = compiled(x, party.keys), pickle.loads(pickle.dumps(compiled))
    assert copy.captures == 0 and same_words(copy(x, party.keys), y)


def test_what_cannot_be_captured_is_refused(party, x):
    kept = []
    cases = [
        (lambda x: party.engine.decrypt(x, party.secret), "secret"),
        (lambda x: x.words(), "symbol"),
        (lambda x: 3, "no Value"),
        (lambda x: object(), "returned"),
        (lambda x: x.rotate(7, party.keys), "rotation"),
    ]
    for function, message in cases:
        with pytest.raises(hx.Error, match=message):
            hx.compile(function)(x)
    with pytest.raises(hx.ArgumentError, match="no Value among"):
        hx.compile(abs)(3)
    with pytest.raises(ZeroDivisionError):
        hx.compile(lambda x: kept.append(x) or 1 / 0)(x)
    with pytest.raises(hx.StateError, match="had returned"):
        kept[0] + x
    assert party.holds(x + x, 2 * A)
