"""The builders behind the loops, conditions and setup blocks of `ops`."""

from typing import Any, Self

import numpy as np

from opcore.frontend._blob_reference import BlobReference, is_name
from opcore.frontend._net import Net
from opcore.frontend._steps import ExecutionStep
from opcore.pipeline import _setup
from opcore.pipeline._builder import BLOCKS, NetBuilder
from opcore.pipeline._scoped import BuildError
from opcore.pipeline.task import Task, TaskGroup
from opcore.proto import TensorProto


class Loop(NetBuilder):
    def __init__(self, iters: Any, name: str | None) -> None:
        super().__init__(name)
        before = NetBuilder.current().current_net()
        self._index: BlobReference = before.Const(-1, dtype=np.int64)
        test = self.add(Net("next_pass"))
        test.Add([self._index, before.Const(1, dtype=np.int64)], self._index)
        if iters is not None:
            if is_name(iters):
                limit = test.Cast(iters, to=TensorProto.INT64)
            else:
                limit = before.Const(iters, dtype=np.int64)
            self._stop_blob = test.GE([self._index, limit])
        self._net = None

    def iter(self) -> BlobReference:
        """The number of the pass, from 0."""
        return self._index

    def _finish(self) -> None:
        if self._stop_blob is None:
            raise BuildError("the loop would never end", hint="Give it a count or a `stop_if`.")


class StopGuard(NetBuilder):
    _runs_once = True

    def __init__(self, has_stopped_blob: Any, name: str | None) -> None:
        super().__init__(name)
        self._stop_blob = self.add(Net("go_on")).Const(False, has_stopped_blob)
        self._net = None

    def has_stopped(self) -> BlobReference:
        """A blob that tells whether the block ended early."""
        return self.stop_blob()


class Branch(NetBuilder):
    """Runs if its condition, when it has one, is true and no earlier branch has run."""

    _runs_once = True

    def __init__(
        self, cond: Any, name: str | None, earlier_ran: BlobReference | None = None
    ) -> None:
        super().__init__(name)
        self._is_last = cond is None
        test = self.add(Net("test"))
        if cond is None:
            cond = test.Const(True)
        # The body may overwrite the condition, so later branches go by a copy.
        self._any_ran: BlobReference
        if earlier_ran is None:
            self._any_ran, self._stop_blob = test.Copy(cond), test.Not(cond)
        else:
            self._any_ran = test.Or([earlier_ran, cond])
            self._stop_blob = test.Or([earlier_ran, test.Not(cond)])
        self._net = None

    def Elif(self, cond: Any, name: str | None = None) -> "Branch":
        if self._is_last or not self._is_frozen:
            raise BuildError("Elif and Else come after the block of an If or an Elif")
        branch: Branch = NetBuilder.current().add(Branch(cond, name, self._any_ran))
        return branch

    def Else(self, name: str | None = None) -> "Branch":
        return self.Elif(None, name)


class _MovedBlock(NetBuilder):
    """Is not run where it is written: the net there carries it to its task or group."""

    def _attach(self, key: str, payload: object) -> None:
        carrier, step = NetBuilder.current().current_net(), self.as_step()
        for each in _setup.KEYS:
            for inner in _setup.attached(step, each):
                carrier.add_attribute(each, inner)
        carrier.add_attribute(key, payload)
        carrier.add_attribute(BLOCKS, self)

    def __enter__(self) -> Self:
        NetBuilder.current()  # Fails now, rather than at the end of the block.
        return super().__enter__()


class SetupBlock(_MovedBlock):
    def __init__(
        self, key: str, is_exit: bool, name: str | None = None, *, needs_success: bool = False
    ) -> None:
        super().__init__(name)
        self.needs_success = needs_success
        """Whether an exit block is left out after a failure."""
        self._key = key
        self._is_exit = is_exit

    def setup(self, net: Net) -> ExecutionStep | None:
        return None if self._is_exit else self.as_step()

    def exit(self, net: Net) -> ExecutionStep | None:
        return self.as_step() if self._is_exit else None

    def _finish(self) -> None:
        self._attach(self._key, self)


class ReporterBlock(_MovedBlock):
    def __init__(self, key: str, interval_ms: int, name: str | None) -> None:
        super().__init__(name)
        self._key = key
        self._interval_ms = interval_ms

    def _finish(self) -> None:
        self._attach(self._key, _setup.reporter(self, self._interval_ms))


class InnerGroup(TaskGroup):
    """A group that is one step of a builder."""

    def __exit__(self, *error: Any) -> None:
        super().__exit__(*error)
        if outer := Task.current(required=False):
            outer.add_outputs([output for task in self._tasks for output in task.outputs()])
