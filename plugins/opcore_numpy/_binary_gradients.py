"""The gradient operators of Add, Sub, Mul and Div."""

from opcore_numpy._broadcasting import Broadcasting, sum_to
from opcore_numpy._pointwise import NUMBERS
from opcore_numpy.kit import Array, kernel, namespace, require_dtype, require_shape
from opcore_numpy.kit.elementwise import result_shape, truncating_divide


class _BinaryGradient(Broadcasting):
    def _checked_operand(self, dy: Array, a: Array, b: Array) -> Array:
        require_dtype(NUMBERS, dy, a, b)
        b = self.line_up(a, b)
        require_shape("the output's gradient", dy, result_shape(a.shape, b.shape))
        return b


def _folded(x: Array, lined_up: Array, b: Array) -> Array:
    total = sum_to(x, lined_up.shape)
    return total if total.shape == b.shape else total.reshape(b.shape)


@kernel("AddGradient", inplace=lambda i, o: i == 0, portable=True, thread_safe=True)
class AddGradient(_BinaryGradient):
    """The gradient of Add."""

    def __call__(self, dy: Array, a: Array, b: Array) -> tuple[Array, Array]:
        lined_up = self._checked_operand(dy, a, b)
        return sum_to(dy, a.shape), _folded(dy, lined_up, b)


@kernel("SubGradient", inplace=lambda i, o: i == 0, portable=True, thread_safe=True)
class SubGradient(_BinaryGradient):
    """The gradient of Sub."""

    def __call__(self, dy: Array, a: Array, b: Array) -> tuple[Array, Array]:
        lined_up = self._checked_operand(dy, a, b)
        return sum_to(dy, a.shape), -_folded(dy, lined_up, b)


@kernel("MulGradient", inplace=lambda i, o: i == 0, portable=True, thread_safe=True)
class MulGradient(_BinaryGradient):
    """The gradient of Mul."""

    def __call__(self, dy: Array, a: Array, b: Array) -> tuple[Array, Array]:
        lined_up = self._checked_operand(dy, a, b)
        return sum_to(dy * lined_up, a.shape), _folded(dy * a, lined_up, b)


@kernel("DivGradient", inplace={0: 0}, portable=True, thread_safe=True)
class DivGradient(_BinaryGradient):
    """The gradient of Div. Older nets give it the three inputs (b, y, dy)."""

    def __call__(
        self, dy: Array, a: Array, b: Array, y: Array | None = None
    ) -> tuple[Array, Array]:
        if y is None:
            b, y, dy = dy, a, b
            a = y
        lined_up = self._checked_operand(dy, a, b)
        require_dtype(None, dy, y)
        require_shape("the output", y, dy.shape)
        # Only a's shape is used, since a Div that ran in place has overwritten its values.
        if namespace(dy).isdtype(dy.dtype, "integral"):
            da, db = truncating_divide(dy, lined_up), truncating_divide(dy * y, lined_up)
        else:
            da = dy / lined_up
            db = da * y
        return sum_to(da, a.shape), -_folded(db, lined_up, b)


KERNELS = [AddGradient, SubGradient, MulGradient, DivGradient]
