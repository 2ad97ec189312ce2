"""The operators that a perceptron's training and SqueezeNet need. Each checks shapes and queues.

A function here returns None for what it does not do, and the host then takes over.
"""

import functools
import math

import numpy as np
from numpy.typing import NDArray

from opcore_opencl._declaring import common_case
from opcore_opencl._launching import compute, launch
from opcore_opencl.device import Stream, Tensor

# The value of `legacy_pad` that rounds the number of windows up.
_ROUND_UP = 3


def _pairwise(stream: Stream, function: str, *xs: Tensor) -> Tensor | None:
    if any(x.shape != xs[0].shape for x in xs):
        return None
    return functools.reduce(lambda a, b: compute(stream, function, a.shape, a, b), xs)


@common_case("Add", inplace={0: 0, 1: 0})
def add(stream: Stream, a: Tensor, b: Tensor) -> Tensor | None:
    """The sum of two tensors."""
    return _pairwise(stream, "add", a, b)


@common_case("Sub", inplace={0: 0, 1: 0})
def subtract(stream: Stream, a: Tensor, b: Tensor) -> Tensor | None:
    """The difference of two tensors."""
    return _pairwise(stream, "subtract", a, b)


@common_case("Mul", inplace={0: 0, 1: 0})
def multiply(stream: Stream, a: Tensor, b: Tensor) -> Tensor | None:
    """The product of two tensors, element by element."""
    return _pairwise(stream, "multiply", a, b)


@common_case("Sum", inplace={0: 0})
def total(stream: Stream, x: Tensor, *others: Tensor) -> Tensor | None:
    """The sum of tensors of one shape."""
    return _pairwise(stream, "add", x, *others)


@common_case("WeightedSum", inplace={0: 0})
def weighted_sum(stream: Stream, x: Tensor, weight: Tensor, *pairs: Tensor) -> Tensor | None:
    """Add tensors, each times the one-element weight that follows it."""
    xs, weights = (x, *pairs[::2]), (weight, *pairs[1::2])
    if len(pairs) % 2 or any(each.size != 1 for each in weights):
        return None
    terms = [compute(stream, "scale", a.shape, a, w) for a, w in zip(xs, weights, strict=True)]
    return _pairwise(stream, "add", *terms)


@common_case("Relu", inplace={0: 0})
def relu(stream: Stream, x: Tensor) -> Tensor:
    """max(x, 0)."""
    return compute(stream, "relu", x.shape, x)


@common_case("ReluGradient", inplace={1: 0})
def relu_gradient(stream: Stream, y: Tensor, dy: Tensor) -> Tensor | None:
    """The gradient of Relu."""
    return _pairwise(stream, "relu_gradient", y, dy)


@common_case("ConstantFill", inplace={0: 0})
def constant_fill(stream: Stream, like: Tensor, *, value: float = 0.0) -> Tensor:
    """A tensor that holds one value everywhere."""
    return compute(stream, "fill", like.shape, value)


@common_case("Dropout", inplace={0: 0}, outputs=(1, 2), pure=False, random=True)
def dropout(
    stream: Stream, x: Tensor, *, is_test: int = 0, ratio: float = 0.5
) -> tuple[Tensor, None] | None:
    """Zero a random `ratio` of the values and scale up the rest; with `is_test`, change nothing."""
    return (x, None) if is_test and 0 <= ratio < 1 else None


@common_case("Concat")
def concat(
    stream: Stream, first: Tensor, *others: Tensor, axis: int = 1
) -> tuple[Tensor, NDArray[np.int32]] | None:
    """Join tensors along an axis; also gives each one's size there."""
    parts, before, after = (first, *others), first.shape[:axis], first.shape[axis + 1 :]
    if not all(0 <= axis < len(x.shape) for x in parts):
        return None
    sizes = [x.shape[axis] for x in parts]
    if [x.shape for x in parts] != [(*before, size, *after) for size in sizes]:
        return None
    out, inner, offset = stream.backend.empty((*before, sum(sizes), *after)), math.prod(after), 0
    for x, size in zip(parts, sizes, strict=True):
        launch(stream, "place", x.size, out, x, size * inner, sum(sizes) * inner, offset * inner)
        offset += size
    return out, np.array(sizes, np.int32)


def _as_matrix(x: Tensor) -> tuple[int, int]:
    """The rows and columns of a tensor of two or more axes. Any other has none."""
    return (x.shape[0], x.size // x.shape[0]) if len(x.shape) > 1 else (0, 0)


@common_case("MatMul")
def matmul(stream: Stream, a: Tensor, b: Tensor) -> Tensor | None:
    """The product of two matrices."""
    if not len(a.shape) == len(b.shape) == 2 or a.shape[1] != b.shape[0]:
        return None
    (rows, depth), columns = a.shape, b.shape[1]
    strides = depth, 1, columns, 1
    return compute(stream, "product", (rows, columns), a, b, None, columns, depth, *strides)


@common_case("FC")
def fully_connected(stream: Stream, x: Tensor, w: Tensor, b: Tensor) -> Tensor | None:
    """x times the transpose of w, plus b."""
    (rows, depth), (units, weights) = _as_matrix(x), _as_matrix(w)
    if depth != weights or b.shape != (units,):
        return None
    return compute(stream, "product", (rows, units), x, w, b, units, depth, depth, 1, 1, depth)


@common_case("FCGradient", outputs=(2, 3))
def fully_connected_gradient(
    stream: Stream, x: Tensor, w: Tensor, dy: Tensor
) -> tuple[Tensor, Tensor, Tensor] | None:
    """The gradients of FC's weights, bias and input."""
    (rows, depth), (units, weights) = _as_matrix(x), _as_matrix(w)
    if depth != weights or dy.shape != (rows, units):
        return None
    return (
        compute(stream, "product", w.shape, dy, x, None, depth, rows, 1, units, depth, 1),
        compute(stream, "column_sums", (units,), dy, rows, 1.0),
        compute(stream, "product", x.shape, dy, w, None, depth, units, units, 1, depth, 1),
    )


@common_case("Softmax")
def softmax(stream: Stream, x: Tensor) -> Tensor | None:
    """Exponentials, scaled to sum to 1 over all the axes but the first."""
    rows, classes = _as_matrix(x)
    if not rows:
        return None
    out = stream.backend.empty(x.shape)
    launch(stream, "softmax", rows, out, x, classes)
    return out


def _are_labels_of(stream: Stream, x: Tensor, labels: Tensor) -> bool:
    """The host waits for them, since a kernel on the device has no way to refuse one."""
    rows, classes = _as_matrix(x)
    if labels.shape not in ((rows,), (rows, 1)):
        return False
    stream.record().synchronize()
    values = stream.backend.to_host(labels)
    return bool(values.min() >= 0 and values.max() < classes)


@common_case("SoftmaxWithLoss")
def softmax_with_loss(
    stream: Stream, x: Tensor, labels: Tensor, *, scale: float = 1.0
) -> tuple[Tensor, Tensor] | None:
    """Softmax's probabilities, and the mean of their cross entropy with the labels."""
    if not _are_labels_of(stream, x, labels):
        return None
    rows, classes = _as_matrix(x)
    p = stream.backend.empty(x.shape)
    launch(stream, "softmax", rows, p, x, classes)
    losses = compute(stream, "cross_entropy", (rows,), x, labels, classes)
    return p, compute(stream, "column_sums", (), losses, rows, scale / rows)


@common_case("SoftmaxWithLossGradient")
def softmax_with_loss_gradient(
    stream: Stream, x: Tensor, labels: Tensor, p: Tensor, dloss: Tensor, *, scale: float = 1.0
) -> Tensor | None:
    """The gradient of SoftmaxWithLoss's scores."""
    if p.shape != x.shape or dloss.size != 1 or not _are_labels_of(stream, x, labels):
        return None
    rows, classes = _as_matrix(x)
    share = scale / rows
    return compute(stream, "cross_entropy_gradient", x.shape, p, labels, dloss, classes, share)


def _count_windows(
    x: Tensor, kernel: int, stride: int, pad: int, rounds_up: bool = False
) -> list[int] | None:
    """Down and across an image. None unless every window holds a part of the image."""
    if len(x.shape) != 4 or stride < 1 or not 0 <= pad < kernel <= min(x.shape[2:]) + 2 * pad:
        return None
    slack = stride - 1 if rounds_up else 0
    steps = [(size + 2 * pad - kernel + slack) // stride for size in x.shape[2:]]
    if any(last * stride - pad >= size for last, size in zip(steps, x.shape[2:], strict=True)):
        return None
    return [last + 1 for last in steps]


@common_case("Conv")
def convolve(
    stream: Stream,
    x: Tensor,
    w: Tensor,
    b: Tensor | None = None,
    *,
    kernel: int = 0,
    stride: int = 1,
    pad: int = 0,
) -> Tensor | None:
    """Convolve images with filters, and add a bias if there is one."""
    windows = _count_windows(x, kernel, stride, pad)
    if not windows or w.shape[1:] != (x.shape[1], kernel, kernel) or (b and b.shape != w.shape[:1]):
        return None
    (images, channels, *sizes), filters = x.shape, w.shape[0]
    geometry = channels, filters, *sizes, *windows, kernel, stride, pad
    return compute(stream, "convolve", (images, filters, *windows), x, w, b, *geometry)


def _pooling(name: str, averages: bool, doc: str) -> object:
    def pool(
        stream: Stream,
        x: Tensor,
        *,
        kernel: int = 0,
        stride: int = 1,
        pad: int = 0,
        legacy_pad: int = 0,
        global_pooling: int = 0,
    ) -> Tensor | None:
        windows = _count_windows(x, kernel, stride, pad, legacy_pad == _ROUND_UP)
        if global_pooling:
            windows = [1, 1] if (len(x.shape), stride, pad) == (4, 1, 0) else None
            kernel = max(x.shape[2:], default=0)
        if not windows or legacy_pad not in (0, _ROUND_UP):
            return None
        geometry = *x.shape[2:], *windows, kernel, stride, pad
        return compute(stream, "pool", (*x.shape[:2], *windows), x, averages, *geometry)

    return common_case(name, doc=doc)(pool)


max_pool = _pooling("MaxPool", False, "The largest value in each window.")
average_pool = _pooling("AveragePool", True, "The mean of each window, without its padding.")
