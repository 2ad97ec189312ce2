import gc
import itertools
import random

import numpy as np
import pytest

import opcore
from harness import net_of, operator, run_python

pytest.importorskip("numba")
from opcore_jit._program import Program

NAMES = list("abcdef")
CHAIN = ["Add a b -> c", "Mul c a -> d", "Sub d b -> e", "Add e c -> f"]


@pytest.fixture
def attempts(monkeypatch, opcore_registry):
    """What each attempt of a fused program returned."""
    outcomes, attempt = [], Program.attempt
    monkeypatch.setattr(
        Program, "attempt", lambda self: outcomes.append(attempt(self)) or outcomes[-1]
    )
    return outcomes


class Twins:
    """One net in two workspaces, fused in only one."""

    def __init__(self, *operators, fed=None, **options):
        self.spaces = opcore.Workspace(), opcore.Workspace()
        self.feed(**{name: np.float32([1.5, -2, 3]) + i for i, name in enumerate(NAMES)})
        self.feed(**fed or {})
        self.nets = [
            ws.create_net(net_of(*operators), late_passes_after=after, **options)
            for ws, after in zip(self.spaces, (0, -1), strict=True)
        ]

    def feed(self, **values):
        for ws in self.spaces:
            for name, value in values.items():
                ws.feed_blob(name, value)

    def agree(self, runs=3):
        for _ in range(runs):
            for net in self.nets:
                net.run()
            for name in self.spaces[0].blobs:
                fused, plain = (ws.fetch_blob(name) for ws in self.spaces)
                assert (fused.dtype, fused.shape) == (plain.dtype, plain.shape)
                # Which NaN comes of two is up to the compiler, in NumPy too.
                assert (
                    np.where(plain != plain, 0, fused).tobytes()
                    == np.where(fused != fused, 0, plain).tobytes()
                )


def test_fusing_is_logged(attempts, caplog):
    gc.collect()  # A profiled net of an earlier test would log its statistics when it goes.
    with caplog.at_level("INFO", "opcore"):
        Twins(*CHAIN).agree()
    assert caplog.messages == ["4 operators of net 'demo' are now fused"]


@pytest.mark.parametrize("net_type", ["simple", "dag", "async_scheduling"])
def test_random_nets_keep_their_bits(attempts, net_type):
    binary, unary = ["Add", "Sub", "Mul", "Div", "Sum"] * 3, ["Negative", "Abs", "Sqrt", "Sin"]
    unary += ["Tanh", "Exp", "Relu", "Sigmoid", "ConstantFill"]
    for seed in range(40):
        rng, operators = random.Random(seed), []
        for _ in range(30):
            kind = rng.choice(binary + unary)
            inputs = rng.choices(
                NAMES, k=rng.randint(1, 4) if kind == "Sum" else 1 + (kind in binary)
            )
            free = [name for name in NAMES if name not in inputs]
            output = rng.choice(free + inputs[:1] * (kind not in ("Abs", "Sin")))
            operators.append(f"{kind} {' '.join(inputs)} -> {output}")
        twins = Twins(*operators, type=net_type)
        for shape in rng.choices([(), (1,), (0,), (37,), (2, 33)], k=3):
            values = np.random.default_rng(seed).normal(size=(6, *shape)).astype("float32")
            twins.feed(**dict(zip(NAMES, values, strict=True)))
            twins.agree()
    assert sum(attempts) > 100


@pytest.mark.parametrize(
    ("a", "b", "is_fused"),
    [
        (np.float32([4, 5, 6]), np.float32([7, 8, 9]), True),
        (np.ones((2, 5), "float32"), np.float32([3]), True),
        (np.float32(2), np.ones(4, "float32"), True),
        (np.ones(3, "float32"), np.ones((1, 1), "float32"), False),
        (np.ones((2, 3), "float32"), np.float32([1, 2, 3]), False),
        (np.ones(20_000, "float32"), np.float32([3]), False),
        (np.float64([1, 2, 3]), np.float64([4, 5, 6]), False),
        (np.int32([1, 2, 3]), np.int32([4, 5, 6]), False),
    ],
)
def test_a_new_value_shape_or_dtype_is_noticed(attempts, a, b, is_fused):
    twins = Twins(*CHAIN)
    twins.agree()
    assert attempts == [True, True]
    twins.feed(a=a, b=b)
    twins.agree()
    assert attempts[-1] is is_fused


@pytest.mark.parametrize("bad", [np.ones(2, "float32"), b"text"])
def test_bad_input_is_reported_by_the_operator_that_meets_it(attempts, bad):
    twins = Twins("Sin a -> g", *CHAIN)
    twins.agree()
    twins.feed(b=bad)
    with pytest.raises(opcore.OperatorError, match="operator 1, Add") as caught:
        twins.nets[0].run()
    assert not hasattr(caught.value, "__notes__")


def test_an_array_that_something_else_holds_is_not_overwritten(attempts):
    twins = Twins(*CHAIN)
    twins.agree()
    held = twins.spaces[0].blobs["d"].value[1:]
    before = held.copy()
    twins.feed(a=np.float32([9, 9, 9]))
    twins.agree()
    np.testing.assert_array_equal(held, before)


def test_a_write_into_an_input_is_noticed(attempts):
    twins = Twins(*CHAIN)
    twins.agree()
    for ws in twins.spaces:
        ws.blobs["a"].value[0] = 100
    twins.agree()
    assert all(attempts)


def test_the_chains_of_a_net_that_may_block_are_fused_too(attempts, opcore_registry):
    opcore_registry.add(opcore.op("Wait")(lambda a: a))
    Twins(*CHAIN, "Wait a -> w", type="dag").agree()
    assert attempts == [True, True]


def test_an_observer_still_sees_each_operator(attempts):
    twins = Twins(*CHAIN)
    twins.agree()
    twins.nets[0].add_observer(profiler := opcore.Profiler())
    twins.agree()
    assert profiler.total.operators == len(CHAIN)


def test_numba_loads_only_once_a_net_has_run_enough_and_has_no_timeout():
    script = """
        import sys, numpy, opcore
        net, ws = opcore.Net(), opcore.Workspace()
        for i in range(10):
            net.Add(["x", "x"], f"y{i}")
        ws.feed_blob("x", numpy.float32([1]))
        compiled = ws.create_net(net, late_passes_after=1000)
        for runs, timeout in (90, None), (90, 50), (1, None):
            compiled.run(runs, timeout=timeout)
            print("numba" in sys.modules)
    """
    assert run_python(script).split() == ["False", "False", "True"]


SPECIAL = np.float32([0, -0.0, np.inf, -np.inf, np.nan, 1e-42, -1e-42, 88.8, -104, 3e38, 9.1])


@pytest.mark.parametrize("size", [1, 2, 11, 8 * 11, 4096])
def test_activations_keep_their_bits_on_special_values(attempts, size):
    kinds = ["Tanh", "Exp", "Relu", "Sigmoid"]
    fill = operator("ConstantFill a -> filled", value=-0.1)
    twins = Twins(*(f"{k} a -> {k}" for k in kinds), *(f"{k} {k} -> {k}" for k in kinds), fill)
    for shift in range(len(SPECIAL)):
        twins.feed(a=np.resize(np.roll(SPECIAL, shift), size))
        twins.agree(2)
    assert all(attempts)


@pytest.mark.parametrize("trans_a", [0, 1])
@pytest.mark.parametrize("trans_b", [0, 1])
def test_products_keep_their_bits_in_every_shape(attempts, trans_a, trans_b):
    product = operator("MatMul a b -> c", trans_a=trans_a, trans_b=trans_b)
    gram = operator("MatMul x x -> g", trans_b=1)
    rng, fused = np.random.default_rng(0), set()
    for shape in itertools.product([2, 1, 3, 0, 17, 70], repeat=3):
        rows, depth, columns = shape
        x, w = (rng.normal(size=(n, depth)).astype("float32") for n in (rows, columns))
        values = {"x": x, "w": w, "bias": rng.normal(size=columns).astype("float32")}
        values |= {"a": x.T if trans_a else x, "b": w if trans_b else w.T}
        twins = Twins(product, "FC x w bias -> y", gram, fed=values)
        twins.agree(2)
        fused |= {shape} if attempts and attempts.pop() else set()
    assert {(1, 1, 1), (1, 70, 70), (17, 1, 70), (3, 17, 1), (17, 70, 17)} <= fused
    assert not {(70, 70, 70), (2, 0, 2)} & fused


@pytest.mark.parametrize(
    "change",
    [
        {"x": np.ones((2, 4))},
        {"w": np.ones((3, 2))},
        {"bias": np.ones(1)},
        {"bias": np.ones((1, 3))},
    ],
)
def test_a_layer_whose_shapes_no_longer_fit_is_refused(attempts, change):
    shapes = {"x": (2, 3), "w": (3, 3), "bias": 3}
    fed = {name: np.ones(shape, "float32") for name, shape in shapes.items()}
    twins = Twins("FC x w bias -> h", "Relu h -> h", "Tanh h -> y", fed=fed)
    twins.agree()
    twins.feed(x=np.ones((5, 3), "float32"))
    twins.agree()
    assert attempts == [True, True, False, True, True]
    twins.feed(**{name: value.astype("float32") for name, value in change.items()})
    with pytest.raises(opcore.OperatorError, match="operator 0, FC"):
        twins.nets[0].run()


def test_a_numba_that_cannot_be_imported_only_costs_speed(tmp_path):
    (tmp_path / "numba.py").write_text("raise ImportError('it needs an older NumPy')")
    script = """
        import logging, sys, numpy, opcore
        logging.basicConfig(stream=sys.stdout)
        net, ws = opcore.Net(), opcore.Workspace()
        for i in range(3):
            net.Add(["x", "x"], "x")
        ws.feed_blob("x", numpy.float32([1]))
        ws.create_net(net, late_passes_after=0).run(3)
        print(ws.fetch_blob("x"))
    """
    warning, result = run_python(script, cwd=tmp_path).splitlines()
    assert ("older NumPy" in warning, result) == (True, "[512.]")


def test_a_fused_sum_still_refuses_to_broadcast(attempts):
    twins = Twins("Sum a b c -> g", "Abs g -> h", "Abs h -> i")
    twins.agree()
    assert attempts == [True, True]
    twins.feed(c=np.float32([1]))
    with pytest.raises(opcore.OperatorError, match="every input must have shape"):
        twins.nets[0].run()


@pytest.mark.parametrize("ufunc", [np.tanh, np.negative, np.add])
def test_a_kernel_is_its_ufunc_only_without_arguments(attempts, opcore_registry, ufunc):
    @opcore.op("Scaled", pure=True, ufunc=ufunc)
    def scaled(*xs, by: float = 1.0):
        return ufunc(*xs) * np.float32(by)

    opcore_registry.add(scaled)
    inputs = "f a"[: 2 * ufunc.nin]
    twins = Twins(*CHAIN, f"Scaled {inputs} -> g", operator(f"Scaled {inputs} -> h", by=10.0))
    twins.agree()
    assert attempts == [True, True]


def test_another_librarys_kernel_of_a_known_name_is_not_fused(attempts, opcore_registry):
    opcore_registry.add(opcore.op("Relu", pure=True, overrides=True)(lambda x: x + 7))
    twins = Twins(*CHAIN, "Relu f -> g")
    twins.agree()
    assert attempts == [True, True]


def test_a_later_write_through_a_kept_input_is_noticed(attempts):
    twins = Twins(*CHAIN)
    kept = [ws.blobs["a"].value for ws in twins.spaces]
    for value in (5, 6):
        twins.agree()
        for array in kept:
            array[0] = value
    twins.agree()
    assert all(attempts)


def test_a_kernel_that_keeps_each_result_sees_none_change(attempts, opcore_registry):
    kept = []
    opcore_registry.add(opcore.op("Keep", blocks=False)(lambda x: kept.append((x, x.copy()))))
    Twins("Add a b -> a", "Mul a b -> c", "Sub c b -> d", "Keep a", "Keep d").agree(6)
    assert attempts == [True] * 5
    assert all(np.array_equal(array, copy) for array, copy in kept)


def test_one_fused_run_sees_what_another_has_written(attempts):
    first = ["Add a b -> a", "Abs a -> c", "Sqrt c -> c"]
    Twins(*first, "Sin b -> g", "Add c g -> d", "Mul d a -> e", "Abs e -> b").agree(6)
    assert attempts == [True] * 10


def test_an_alias_that_is_made_later_sees_the_writes(attempts):
    twins = Twins(*CHAIN)
    twins.agree()
    for ws in twins.spaces:
        ws.run(operator("Alias d -> twin"))
    twins.feed(a=np.float32([7, 8, 9]))
    twins.agree()
    assert twins.spaces[0].fetch_blob("twin").tolist() == twins.spaces[0].fetch_blob("d").tolist()


def test_a_blob_that_is_removed_or_fed_is_written_again(attempts):
    twins = Twins(*CHAIN)
    twins.agree()
    twins.feed(d=np.float64([0]))
    for ws in twins.spaces:
        ws.blobs["e"].clear()
    twins.agree()
    assert all(attempts)


@pytest.mark.parametrize("size", [1, 256, 257, 4096, 4097, 16384, 16385])
@pytest.mark.parametrize("other_size", [1, None])
def test_arithmetic_keeps_its_bits_on_special_values_around_each_limit(attempts, size, other_size):
    binary = [f"{kind} a b -> {kind}" for kind in ("Add", "Sub", "Mul", "Div")]
    others = [f"{kind} a -> {kind}" for kind in ("Negative", "Abs", "Sqrt", "Relu", "Sigmoid")]
    a = np.resize(SPECIAL, size)
    fed = {"a": a, "b": a[:other_size]}
    twins = Twins(*binary, "Sum a a a -> s", *others, "Add Mul b -> Mul", fed=fed)
    for shift in range(len(SPECIAL)):
        twins.feed(b=np.roll(np.resize(SPECIAL, size + 11), shift)[: other_size or size])
        twins.agree(2)
    assert all(attempts)
    assert attempts or size > (256 if other_size else 4096)
