"""Whatever the passes make of a random net, it gives what a plain reading of the net gives."""

import random

import numpy as np
import pytest

import opcore
from harness import NET_TYPES, net_of, operator, operator_types
from opcore import Pattern

NAMES, WEIGHTS = list("abcde"), ["w", "v"]
SPECIAL = np.float32([np.nan, np.inf, -np.inf, -0.0, 1e-42])
# Large enough to be freed after the last use.
SIZE = 1 << 15
FORMULAS = {
    "Add": np.add,
    "Mul": np.multiply,
    "Negative": np.negative,
    "Relu": lambda x: np.where(x < 0, np.float32(0), x),
    "Twice": lambda x: x + x,
    "Later": lambda x: x,
    "Keep": lambda x: x,
    "Accumulate": np.subtract,
}


def read_plainly(operators, blobs):
    """Each blob is a list of one array, and aliases are the same list."""
    for op in operators:
        if op.type == "If":
            read_plainly(op.arg[0].n.op if blobs["flag"][0] else [], blobs)
        elif op.type == "Alias":
            blobs[op.output[0]] = blobs[op.input[0]]
        else:
            with np.errstate(all="ignore"):
                result = FORMULAS[op.type](*(blobs[name][0] for name in op.input))
            blobs.setdefault(op.output[0], [None])[0] = result


def random_operators(rng):
    kinds = [*["Add", "Mul", "Negative", "Negative", "Relu", "Twice"] * 3]
    kinds += rng.sample(["Later", "Keep", "Accumulate", "Alias", "If", "If"], rng.randint(0, 4))
    known, operators = ["x", *WEIGHTS], []
    for _ in range(rng.randint(2, 20)):
        kind, inner = rng.choice(kinds), None
        if kind == "If":
            kind, inner = rng.choice(["Add", "Twice", "Alias"]), True
        inputs = rng.choices(known[-3:] + known, k=1 + (kind in ("Add", "Mul", "Accumulate")))
        if operators and operators[-1].type in ("Add", "Relu") and rng.random() < 0.3:
            kind, inputs = operators[-1].type, operators[-1].input[:]
        output = rng.choice(known if inner else NAMES * 5 + ["x", "v"])
        output = inputs[0] if kind == "Accumulate" else output
        if kind == "Alias" and output == inputs[0]:
            continue
        made = opcore.CreateOperator(kind, inputs, output)
        operators.append(operator("If flag", then_net=net_of(made)) if inner else made)
        known += [output] * (output not in known)
    return operators, rng.sample(known, 2)


def cancel_negations(graph):
    def cancel(graph, outer, inner):
        return [graph.node("Same", inner.inputs, outer.outputs, like=outer)]

    def is_negative(node):
        return node.definition.type == "Negative"

    graph.rewrite([(Pattern(is_negative, Pattern(is_negative)), cancel)])


def expand_twice(net):
    operators = [
        opcore.CreateOperator("Add", [*op.input] * 2, op.output[0]) if op.type == "Twice" else op
        for op in net.operators
    ]
    return opcore.Rewrite(operators, [], lambda: None)


@opcore.hookimpl
def opcore_passes():
    return {"negations": opcore.Pass(cancel_negations, exact=True)}


@opcore.hookimpl
def opcore_model_passes():
    return {"Twice": expand_twice}


@opcore.op("Later", inplace=True)
async def later(x):
    return x


@opcore.op("Accumulate", pure=True, updates={0: 0})
def accumulate(total, x):
    total -= x


@pytest.mark.parametrize("batch", range(6))
def test_a_random_model_gives_what_its_net_says(opcore_registry, batch):
    kept = []
    opcore_registry.add(
        later,
        accumulate,
        opcore.op("Twice", pure=True, inplace=True)(lambda x: x * 2),
        opcore.op("Same", pure=True, inplace=True)(lambda x: x),
        opcore.op("Keep", inplace=True)(lambda x: kept.append((x, x.tobytes())) or x),
        opcore_passes,
        opcore_model_passes,
    )
    changed = 0
    for seed in range(40 * batch, 40 * batch + 40):
        changed += check(seed)
        assert all(array.tobytes() == then for array, then in kept), f"seed {seed}"
        kept.clear()
    assert changed > 20


def check(seed):
    rng, numbers = random.Random(seed), np.random.default_rng(seed)
    operators, outputs = random_operators(rng)
    size = rng.choice([7, 7, SIZE])

    def values():
        return numbers.permutation(np.append(SPECIAL, numbers.normal(size=size - 5))).astype("f")

    fills = [operator(f"ConstantFill -> {name}", shape=[size], value=1.5) for name in WEIGHTS]
    read = opcore.boundary(operators).needed
    net = net_of(*operators, external_input=["x", "flag", *WEIGHTS], external_output=outputs)
    options = {"type": rng.choice(NET_TYPES), "shuffle_seed": seed % 3, "enable_profiling": False}
    model = opcore.load(net, net_of(*fills), **options)
    model.workspace.create_blob("x")
    is_changed = operator_types(model) != " ".join(op.type for op in operators)
    blobs = {name: [np.full(size, 1.5, "float32")] for name in WEIGHTS}
    for call in range(4):
        given = {"x": values(), "flag": np.array(rng.random() < 0.5)}
        if call and "w" in read and rng.random() < 0.3:
            given["w"] = values()
        for name, value in given.items():
            blobs.setdefault(name, [None])[0] = value
        read_plainly(operators, blobs)
        found = model(given)
        for name in outputs:
            np.testing.assert_array_equal(found[name], blobs[name][0], f"seed {seed}, call {call}")
    return is_changed
