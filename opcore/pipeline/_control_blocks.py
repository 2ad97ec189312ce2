"""Builders that become one `If` or `While` operator in the net around them."""

from typing import Any

from opcore.frontend._blob_reference import BlobReference, blob_names
from opcore.frontend._inner_nets import reads_and_writes, references
from opcore.frontend._net import Net
from opcore.frontend._operators import CreateOperator
from opcore.pipeline._builder import NetBuilder, carry_setup
from opcore.pipeline._scoped import BuildError
from opcore.proto import NetDef, OperatorDef


class _OperatorBlock(NetBuilder):
    def stop_blob(self) -> BlobReference:
        raise BuildError("a block that becomes an operator cannot stop", hint="Use ops.If or loop.")

    def _operators(self) -> list[OperatorDef]:
        carrier = NetBuilder.current().current_net()
        operators: list[OperatorDef] = []
        for net in self.get():
            if not isinstance(net, Net):
                raise BuildError("IfNet, Else, WhileNet and Condition hold operators, not steps")
            operators += net.Proto().op
            carry_setup(net, carrier)
        return operators

    def _isolated(self, also_known: set[str]) -> tuple[NetDef, list[str], list[str]]:
        """A net that keeps the block's new blobs to itself, and its outer reads and writes."""
        operators = self._operators()
        reads, writes = reads_and_writes(operators)
        known = NetBuilder.current().known_blobs().union(reads, also_known)
        writes = [name for name in writes if name in known]
        name = Net(f"{self}/block").Name()
        scope, listed = f"{name}/scope", [*reads, *writes]
        bound = list(dict.fromkeys(listed))
        do = CreateOperator(
            "Do",
            references([*reads, scope]),
            references([*writes, scope]),
            net=NetDef(name=f"{name}/inner", op=operators),
            inner_blobs=bound or None,
            outer_blobs_idx=[listed.index(each) for each in bound] or None,
        )
        create = CreateOperator("CreateScope", [], references([scope]))
        return NetDef(name=name, op=[create, do]), reads, writes


class IfBlock(_OperatorBlock):
    def __init__(self, cond: Any, name: str | None) -> None:
        super().__init__(name)
        self._condition = blob_names(cond)

    def _finish(self) -> None:
        branch, reads, writes = self._isolated(set(self._condition))
        inputs = references([*self._condition, *reads])
        NetBuilder.current().current_net().If(inputs, references(writes), then_net=branch)


class ElseBlock(_OperatorBlock):
    def _finish(self) -> None:
        net = NetBuilder.current().current_net()
        last = net.Proto().op[-1] if net.Proto().op else OperatorDef()
        if last.type != "If" or [argument.name for argument in last.arg] != ["then_net"]:
            raise BuildError("ops.Else() must come right after an ops.IfNet block")
        branch, reads, writes = self._isolated(set())
        last = net.Proto().op.pop()
        inputs, outputs = references([*last.input, *reads]), references([*last.output, *writes])
        net.If(inputs, outputs, then_net=last.arg[0].n, else_net=branch)


class WhileBlock(_OperatorBlock):
    test: list[OperatorDef] | None = None

    def _finish(self) -> None:
        if not self.test:
            raise BuildError("an ops.WhileNet block must start with an ops.Condition block")
        (condition,) = self.test[-1].output
        test_reads, test_writes = reads_and_writes(self.test)
        body, reads, writes = self._isolated({*test_reads, *test_writes})
        net = NetBuilder.current().current_net()
        if condition not in test_reads:
            net.Const(False, BlobReference(condition))
        inputs = [condition, *test_reads, *(name for name in reads if name not in test_writes)]
        net.While(
            references(inputs),
            references([*test_writes, *writes]),
            cond_net=NetDef(name=f"{body.name}/condition", op=self.test),
            loop_net=body,
        )


class ConditionBlock(_OperatorBlock):
    def _finish(self) -> None:
        loop = NetBuilder.current()
        if not isinstance(loop, WhileBlock) or loop.children:
            raise BuildError("an ops.Condition block comes first in an ops.WhileNet block")
        loop.test = self._operators()
        if not loop.test or len(loop.test[-1].output) != 1:
            raise BuildError("the last operator of a condition must have one output")
