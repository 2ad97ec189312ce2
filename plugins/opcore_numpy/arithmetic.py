"""Arithmetic between tensors."""

import math

import numpy as np

import opcore
from opcore_numpy import _binary_gradients, _variadic
from opcore_numpy._broadcasting import Broadcasting, binary, sum_to
from opcore_numpy._pointwise import FLOAT32, NUMBERS
from opcore_numpy.kit import (
    FLOATS,
    INDICES,
    Array,
    fitting,
    kernel,
    namespace,
    require_dtype,
    require_shape,
)
from opcore_numpy.kit.elementwise import truncating_divide

BINARY_GRADIENTS = _binary_gradients.KERNELS
VARIADIC = _variadic.KERNELS
# Other engines wrap these two.
sum_, weighted_sum = _variadic.sum_, _variadic.weighted_sum

add, sub, mul = (
    binary(
        name,
        function,
        NUMBERS,
        inplace={0: 0, 1: 0},
        computes=name,
        gradient=f"{name}Gradient(dy0, x0, x1) -> dx0, dx1",
        doc=f"{function.capitalize()} two tensors element by element, with broadcasting.",
    )
    for name, function in [("Add", "add"), ("Sub", "subtract"), ("Mul", "multiply")]
)
div = binary(
    "Div",
    "divide",
    NUMBERS,
    on_integers=truncating_divide,
    inplace={0: 0},
    computes="Div",
    gradient="DivGradient(dy0, x0, x1, y0) -> dx0, dx1",
    doc="Divide two tensors element by element, with broadcasting. Integers round toward zero.",
)


@kernel(
    "Scale",
    inplace={0: 0},
    fresh=True,
    elementwise=True,
    portable=True,
    gradient="Scale(dy0) -> dx0",
)
def scale(x: Array, out: Array | None = None, *, scale: float = 1.0) -> Array:
    """Multiply a tensor by a constant."""
    if x.dtype is not FLOAT32:
        require_dtype(FLOATS, x)
    if out is None or type(x) is not np.ndarray:
        return x * scale
    return np.multiply(x, scale, fitting(out, x.shape, x.dtype))


def _pow_rule(g: opcore.Backward) -> None:
    if len({*g.x, *g.y}) <= len(g.x):
        raise opcore.NetError(
            "the gradient of Pow needs its base, exponent and output to be different blobs"
        )

    def add(type: str, inputs: list[str], output: str, **arguments: object) -> None:
        g.add(type, inputs, [output], inherit_arguments=False, **arguments)

    dx = g.dx(0)
    if "exponent" in g.arguments:
        exponent = float(g.arguments["exponent"])
        add("Pow", [g.x[0]], dx, exponent=exponent - 1)
        add("Mul", [dx, g.dy(0)], dx)
        add("Scale", [dx], dx, scale=exponent)
        return
    (base, power), dpower = g.x, g.dx(1)
    is_broadcast = "broadcast" in g.arguments
    defaults = {"axis": -1, "axis_str": "", "order": "NCHW"}
    position = {name: g.arguments.get(name, default) for name, default in defaults.items()}
    broadcast = {"broadcast": g.arguments["broadcast"], **position} if is_broadcast else {}
    add("ConstantFill", [power], dpower, value=1.0)
    add("Sub", [power, dpower], dpower)
    add("Pow", [base, dpower], dx, **broadcast)
    add("Mul", [dx, g.dy(0)], dx)
    add("Mul", [dx, power], dx, **broadcast)
    unsummed = f"{dpower}_autogen_pre_red"
    add("Log", [base], unsummed)
    add("Mul", [unsummed, g.y[0]], unsummed)
    add("Mul", [unsummed, g.dy(0)], unsummed if is_broadcast else dpower)
    if is_broadcast:
        add("SumReduceLike", [unsummed, power], dpower, **position)


@kernel(
    "Pow",
    inplace={0: 0, 1: 0},
    fresh=True,
    elementwise=True,
    portable=True,
    thread_safe=True,
    gradient=_pow_rule,
)
class Pow(Broadcasting):
    """Raise a tensor to the power of `exponent`, or else of a second tensor."""

    def __init__(
        self,
        ctx: opcore.Context,
        *,
        exponent: float | None = None,
        broadcast: bool = False,
        axis: int = -1,
        axis_str: str = "",
        order: str = "NCHW",
    ) -> None:
        if exponent is None and ctx.num_inputs == 1:
            raise opcore.OperatorError("it needs the argument 'exponent' or a second input")
        super().__init__(broadcast=broadcast, axis=axis, axis_str=axis_str, order=order)
        self.exponent = exponent

    def __call__(self, x: Array, power: Array = None) -> Array:
        require_dtype(FLOATS, x)
        if self.exponent is not None:
            return x**self.exponent
        require_dtype(None, x, power)
        if self.axis is None:
            require_shape("without broadcast=1, the exponent", power, x.shape)
        return x ** self.line_up(x, power)


@kernel("Mod", inplace={0: 0}, fresh=True, elementwise=True, portable=True)
def mod(x: Array, *, divisor: int, sign_follow_divisor: bool = False) -> Array:
    """The remainders of integers, with the dividend's sign unless `sign_follow_divisor`."""
    require_dtype(INDICES, x)
    if divisor == 0:
        raise opcore.OperatorError("the divisor must not be 0")
    xp = namespace(x)
    # The divisor need not fit in x's dtype.
    wide = xp.astype(x, xp.int64, copy=False)
    remainder = wide % divisor if sign_follow_divisor else xp.fmod(wide, divisor)
    return xp.astype(remainder, x.dtype, copy=False)


@kernel("SumReduceLike", portable=True, thread_safe=True)
class SumReduceLike(Broadcasting):
    """Sum a tensor down to the shape of a second, which matches it as with `broadcast=1`."""

    def __init__(
        self, *, axis: int = -1, axis_str: str = "", order: str = "NCHW", broadcast: bool = True
    ) -> None:
        super().__init__(broadcast=True, axis=axis, axis_str=axis_str, order=order)

    def __call__(self, x: Array, like: Array) -> Array:
        require_dtype(NUMBERS, x)
        return sum_to(x, self.line_up(x, like).shape).reshape(like.shape)


def _row_mul_rule(g: opcore.Backward) -> None:
    g.add("RowMul", [g.dy(0), g.x[1]], [g.dx(0)])
    products = f"{g.dx(1)}before_aggregate"
    g.add("Mul", [g.dy(0), g.x[0]], [products])
    g.add("ReduceTailSum", [products], [g.dx(1)])


def _row_shape(x: Array) -> tuple[int, ...]:
    """The shape that has one value for each row of `x`."""
    if x.ndim == 0:
        raise opcore.OperatorError("the tensor must have at least one dimension")
    return (x.shape[0], *[1] * (x.ndim - 1))


@kernel("RowMul", fresh=True, portable=True, gradient=_row_mul_rule)
def row_mul(x: Array, weights: Array) -> Array:
    """Multiply each row of a tensor by a weight of its own."""
    require_dtype(NUMBERS, x, weights)
    shape = _row_shape(x)
    if math.prod(weights.shape) != shape[0]:
        raise opcore.OperatorError(f"there must be {shape[0]} weights, one for each row")
    return x * weights.reshape(shape)


@kernel("ReduceTailSum", portable=True)
def reduce_tail_sum(x: Array) -> Array:
    """Sum each row of a tensor, over all dimensions but the first."""
    require_dtype(NUMBERS, x)
    return sum_to(x, _row_shape(x)).reshape(x.shape[0])
