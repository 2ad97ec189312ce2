"""Programs from torch.export, each made once for all the tests, and comparing them with torch."""

import copy
import functools
import random
import warnings

import numpy as np
import torch
from torch import nn
from torch.export import Dim
from torch.utils._pytree import tree_leaves

BATCH = {"x": {0: Dim.DYNAMIC}}


@torch.library.custom_op("export_tests::scaled", mutates_args=())
def scaled(x: torch.Tensor, by: float) -> torch.Tensor:
    return x * by


scaled.register_fake(lambda x, by: torch.empty_like(x))


@torch.library.custom_op("export_tests::bump", mutates_args=("x",))
def bump(x: torch.Tensor) -> None:
    x.add_(1)


class Residual(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv, self.norm = nn.Conv2d(3, 3, 3, padding=1), nn.BatchNorm2d(3)
        self.drop, self.head, self.tied = nn.Dropout(inplace=True), nn.Linear(3, 3), nn.Linear(3, 3)
        self.tied.weight = self.head.weight
        self.register_buffer("shift", torch.rand(3), persistent=False)
        self.gain = torch.rand(3)

    def forward(self, x):
        y = self.norm(self.conv(x)).relu_()
        y += x
        y = self.drop(y.mean((2, 3)))
        return self.tied(self.head(y)) * self.gain + self.shift


class Writes(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("count", torch.zeros(2))
        self.norm = nn.BatchNorm1d(3)

    def forward(self, x):
        twin, written = torch.zeros(4, 3), torch.zeros(4, 3)
        row, before = written[1], written + 1
        written[1:3] = x[:2]
        written[torch.tensor([0]), 1] = 7.0
        after = written + 1
        x.mul_(2)
        doubled = x * 2
        same = doubled.type_as(x)  # The tensor itself, though the schema does not say so.
        same.relu_()
        narrow = x.half()
        narrow += x
        bump(row)
        old = self.count * 1
        self.count[0].add_(x.sum())
        return twin + 1, row, before, after, doubled, narrow, old, self.count, self.norm(x)


class Structures(nn.Module):
    def forward(self, x, pair, n, scale, nothing, *, mode):
        found = x.nonzero()
        torch._check(found.shape[0] > 0)
        left, right = pair["parts"]
        with torch.no_grad(), torch.autocast("cpu", torch.bfloat16):
            product = x @ x.T
        return {
            "x": x,
            "rest": [None, 3, mode, x.shape[0] // 2 * n, x.sum().item() * scale, *x.max(1)],
            "found": found[:, 0] + torch.arange(found.shape[0]),
            "joined": torch.cat([left, right]).double() * 0.1234567890123 + scaled(left, 0.1)[0],
            "masked": x.masked_fill(x > 0, -torch.inf)[:, torch.tensor([2, 0])].split(1, 1),
            "product": product,
        }


class Control(nn.Module):
    def forward(self, x, limit):
        y = torch.cond(x.sum() > 0, lambda a: a.sin(), lambda a: a.cos() * a.shape[0], (x,))
        start = torch.zeros((), dtype=torch.int64), y
        return torch.while_loop(lambda i, _: i < limit, lambda i, z: (i + 1, z * 0.5), start)


class Noise(nn.Module):
    def forward(self, x):
        return torch.rand(3), torch.rand(3), nn.functional.dropout(x, 0.5)


class Layouts(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv = nn.Conv2d(2, 4, 2).bfloat16().to(memory_format=torch.channels_last)

    def forward(self, x, t):
        return self.conv(x.bfloat16()).permute(0, 2, 3, 1).view(-1, 4), t.T.view(-1)


class Branching(nn.Module):
    def forward(self, x):
        return x + 1 if x.shape[0] > 5 and x.shape[0] != 7 else x - 1


class RandomWrites(nn.Module):
    """Many short programs of views, writes and repeated expressions."""

    def forward(self, x):
        choose, results = random.Random(0).choice, []
        actions = [
            *(lambda a, b: a + b, lambda a, b: a * 2, lambda a, b: torch.ones(3, 3)),
            *(lambda a, b: a.t(), lambda a, b: a.contiguous(), lambda a, b: a.reshape(3, 3)),
            *(lambda a, b: a.relu_(), lambda a, b: a.sub_(b * 0.5), lambda a, b: a.neg_()),
            *(lambda a, b: a[1].mul_(3) + b, lambda a, b: torch.dropout(a, 0.5, False)),
        ]
        for _ in range(25):
            values = [x * 2]
            for _ in range(6):
                values.append(choose(actions)(choose(values[-3:]), choose(values)))
            results += [values[-1], choose(values)]
        return results


def floats(*shape):
    return torch.randn(shape, generator=torch.Generator().manual_seed(sum(shape)))


def structures_arguments(rows):
    return floats(rows, 3), {"parts": [floats(2 * rows + 1), floats(9)]}, 5, 2.5, None


_ROWS = Dim("rows", min=3, max=20)
_STRUCTURES = {"x": {0: _ROWS}, "pair": {"parts": [{0: 2 * _ROWS + 1}, {0: 3 * Dim("third")}]}}
_FIXED = dict.fromkeys(["scale", "nothing", "mode"])
# The module, and the arguments, keywords and dynamic shapes of its export.
_RECIPES = {
    "residual": (lambda: Residual().eval(), [(floats(2, 3, 4, 4),), {}, BATCH]),
    "writes": (Writes, [(floats(4, 3),), {}, None]),
    "structures": (
        Structures,
        [structures_arguments(4), {"mode": "a"}, {**_STRUCTURES, "n": Dim.DYNAMIC, **_FIXED}],
    ),
    "control": (Control, [(floats(3), torch.tensor(2)), {}, {**BATCH, "limit": None}]),
    "random_writes": (RandomWrites, [(floats(3, 3),), {}, None]),
    "noise": (Noise, [(floats(50),), {}, None]),
    "layouts": (Layouts, [(floats(2, 2, 3, 3), floats(3, 2).T), {}, None]),
    "branching": (Branching, [(floats(8),), {}, BATCH]),
}


@functools.cache
def _module(name):
    torch.manual_seed(0)
    return _RECIPES[name][0]()


def module(name):
    """A copy in the state in which it was exported."""
    return copy.deepcopy(_module(name))


@functools.cache
def program(name, decomposed=False):
    arguments, keywords, shapes = _RECIPES[name][1]
    with warnings.catch_warnings(action="ignore"):
        if decomposed:
            return program(name).run_decompositions()
        return torch.export.export(module(name), arguments, keywords, dynamic_shapes=shapes)


def assert_same(results, expected):
    """`results` are a model's, and `expected` is what a module returned."""
    for (name, got), want in zip(results.items(), tree_leaves(expected), strict=True):
        if want is None or isinstance(want, str):
            assert got == want, name
            continue
        want = want.detach() if isinstance(want, torch.Tensor) else torch.tensor(np.array(want))
        assert type(got) is np.ndarray, name
        assert (f"torch.{got.dtype}", got.shape) == (str(want.dtype), want.shape), name
        tolerance = 1e-14 if got.dtype == "float64" else 1e-5
        np.testing.assert_allclose(
            got.astype(float), want.double(), tolerance, tolerance, True, name
        )
