"""The native loop. It is compiled once, cached by Numba, and serves every fused program.

It checks nothing: it is given the addresses of planned buffers, and sizes that fit them.
Numba's cache watches this file alone, so touch it after changing what it imports.
"""

from typing import Any, TypeVar

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from opcore_jit import _instructions as code
from opcore_jit import _numpy_loops

# The scratch array holds what a loop of NumPy's is passed (addresses, sizes, strides in bytes), a
# zero, and then three words for each such loop.
_ADDRESSES, _SIZES, _STRIDES, _ZERO, _LOOPS = 0, 3, 7, 16, 17
_TANH, _EXP, _MAXIMUM, _MATMUL = range(_LOOPS, _LOOPS + len(_numpy_loops.addresses), 3)
F = TypeVar("F")
# Numba's own annotations do not cover these.
_numba: Any = numba


def _inline(function: F) -> F:
    inlined: F = _numba.njit(
        forceinline=True, error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True
    )(function)
    return inlined


def _pointer_to(item: Any) -> Any:
    @intrinsic
    def cast(_: Any, address: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return builder.inttoptr(arguments[0], context.get_value_type(signature.return_type))

        return _numba.types.CPointer(item)(types.int64), generate

    return cast


_ints, _floats = map(_pointer_to, (types.int32, types.float32))


def _calling(
    _: Any, loop: Any, context: Any, addresses: Any, sizes: Any, strides: Any, data: Any
) -> Any:
    """Call a PyArrayMethod_StridedLoop. Those on float32 cannot fail."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(ir.IntType(32), [ir.IntType(64)] * 5)
        builder.call(builder.inttoptr(arguments[0], kind.as_pointer()), arguments[1:])
        return context.get_dummy_value()

    return types.void(*[types.int64] * 6), generate


_call: Any = intrinsic(_calling)


def new_scratch() -> Any:
    return np.append(np.zeros(_LOOPS, np.int64), _numpy_loops.addresses)


@_inline
def _call_numpy(scratch: Any, loop: int, a: int, b: Any, c: int) -> None:
    scratch[_ADDRESSES], scratch[_ADDRESSES + 1], scratch[_ADDRESSES + 2] = a, b, c
    start = np.int64(scratch.ctypes.data)
    sizes, strides = start + 8 * _SIZES, start + 8 * _STRIDES
    _call(scratch[loop], scratch[loop + 1], start, sizes, strides, scratch[loop + 2])


@_inline
def _activate(opcode: int, scratch: Any, x: int, y: int, size: int) -> None:
    stride = 4 * (size > 1)
    scratch[_SIZES], scratch[_STRIDES], scratch[_STRIDES + 1] = size, stride, stride
    if opcode == code.RELU:
        scratch[_STRIDES + 1], scratch[_STRIDES + 2] = 0, stride
        _call_numpy(scratch, _MAXIMUM, x, np.int64(scratch.ctypes.data) + 8 * _ZERO, y)
    elif opcode == code.SIGMOID:
        given, out, one = _floats(x), _floats(y), np.float32(1)
        for i in range(size):
            out[i] = -given[i]
        _call_numpy(scratch, _EXP, y, y, 0)
        for i in range(size):
            out[i] = one / (out[i] + one)
    else:
        _call_numpy(scratch, _TANH if opcode == code.TANH else _EXP, x, y, 0)


@_inline
def _strides(rows: int, columns: int, is_transposed: int) -> tuple[int, int]:
    """Down and across a matrix as it is multiplied. NumPy passes 0 as the stride of a lone item."""
    down, across = (4, 4 * rows) if is_transposed else (4 * columns, 4)
    return down * (rows > 1), across * (columns > 1)


@_inline
def _multiply(scratch: Any, a: int, b: int, y: int, transposes: int, sizes: Any) -> None:
    rows, depth, columns = sizes
    # The first size and the first three strides are those of a batch, here of one.
    of_a = _strides(rows, depth, transposes & code.TRANSPOSE_A)
    of_b = _strides(depth, columns, transposes & code.TRANSPOSE_B)
    of_y = _strides(rows, columns, 0)
    strides = 0, 0, 0, of_a[0], of_a[1], of_b[0], of_b[1], of_y[0], of_y[1]
    for i in range(len(strides)):
        scratch[_STRIDES + i] = strides[i]
    scratch[_SIZES], scratch[_SIZES + 1] = 1, rows
    scratch[_SIZES + 2], scratch[_SIZES + 3] = depth, columns
    _call_numpy(scratch, _MATMUL, a, b, y)


@_inline
def _apply(opcode: int, a: Any, b: Any) -> Any:
    if opcode == code.ADD:
        return a + b
    if opcode == code.SUBTRACT:
        return a - b
    if opcode == code.MULTIPLY:
        return a * b
    if opcode == code.DIVIDE:
        return a / b
    if opcode == code.NEGATE:
        return -a
    return abs(a) if opcode == code.ABSOLUTE else np.sqrt(a)


@_inline
def _sweep(opcode: int, a: Any, b: Any, y: Any, size: int) -> None:
    for i in range(size):
        y[i] = _apply(opcode, a[i], b[i])


def _execute(program: Any, addresses: Any, scratch: Any) -> None:
    """Run rows of: an opcode, the buffers a, b and y, a detail, and three sizes.

    Those are the buffers' numbers of elements, or a product's rows, depth and columns.
    """
    for row in range(len(program)):
        opcode, detail = program[row, 0], program[row, 4]
        a, b, y = addresses[program[row, 1]], addresses[program[row, 2]], addresses[program[row, 3]]
        size_a, size_b = np.int64(program[row, 5]), np.int64(program[row, 6])
        size: Any = np.int64(program[row, 7])
        left, right, out = _floats(a), _floats(b), _floats(y)
        if opcode == code.FILL:
            for i in range(size):
                _ints(y)[i] = detail
        elif opcode == code.PRODUCT:
            _multiply(scratch, a, b, y, detail, (size_a, size_b, size))
        elif opcode == code.ADD_TO_ROWS:
            for start in range(0, size, size_b):
                for i in range(size_b):
                    out[start + i] += right[i]
        elif opcode >= code.TANH:
            _activate(opcode, scratch, a, y, size)
        elif size == 1:
            out[0] = _apply(opcode, left[0], right[0])
        elif not (size_a == size_b == size and opcode <= code.MULTIPLY):
            for i in range(size):
                out[i] = _apply(opcode, left[i * (size_a == size)], right[i * (size_b == size)])
        # A constant opcode lets the compiler vectorise the common sweeps.
        elif opcode == code.ADD and a == y:
            _sweep(code.ADD, out, right, out, size)
        elif opcode == code.ADD:
            _sweep(code.ADD, left, right, out, size)
        elif opcode == code.SUBTRACT:
            _sweep(code.SUBTRACT, left, right, out, size)
        else:
            _sweep(code.MULTIPLY, left, right, out, size)


def _compiled() -> Any:
    if _numba.config.DISABLE_JIT:
        raise ImportError("NUMBA_DISABLE_JIT is set")
    signature = "void(uint32[:, ::1], int64[::1], int64[::1])"
    try:
        return numba.njit(signature, nogil=True, error_model="numpy", cache=True)(_execute)
    except RuntimeError:  # Numba has found no folder that it may keep its cache in.
        return numba.njit(signature, nogil=True, error_model="numpy")(_execute)


execute = _compiled()
