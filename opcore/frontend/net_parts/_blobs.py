"""The part of `Net` that holds the definition, and knows which blob names are in use."""

import itertools
import threading
from collections import Counter
from collections.abc import Iterable

from opcore._errors import NetError, did_you_mean
from opcore._fork import call_after_fork
from opcore._misuse import explains_misuse
from opcore.frontend._blob_reference import BlobReference, ScopedName, full_name, is_name
from opcore.frontend._scopes import current
from opcore.graph._uses import inner_nets, uses
from opcore.proto import NetDef, OperatorDef


class _NetNames:
    """Workspaces and plans know nets by name, so no two may share one."""

    def __init__(self) -> None:
        self._repeats: dict[str, int] = {}
        self._after_fork()
        call_after_fork(self._after_fork)

    def _after_fork(self) -> None:
        self._lock = threading.Lock()

    def claim(self, wanted: str) -> str:
        with self._lock:
            name = wanted
            while name in self._repeats:
                self._repeats[wanted] += 1
                name = f"{wanted}_{self._repeats[wanted]}"
            self._repeats[name] = 0
            return name


_net_names = _NetNames()


class _UndefinedBlob(NetError, KeyError):
    """A KeyError too, which is what Caffe2's programs catch."""


class NetBlobs:
    def __init__(self, net: NetDef) -> None:
        net.name = _net_names.claim(net.name or "net")
        self._net = net
        self._defined: set[str] = set()
        self._external: set[str] = set()
        # The external inputs that were asked for, rather than listed because something read them.
        self._declared: set[str] = set()
        # Names that `NextBlob` must avoid besides the defined ones.
        self._reserved: set[str] = set()
        # How many operators these sets cover. -1 once the definition may have been edited.
        self._indexed = -1
        # What inner nets write and touch, and how many operators have been searched for that.
        self._inner_writes: set[str] = set()
        self._inner_names: set[str] = set()
        self._searched = 0
        self._next_numbers: dict[object, int] = {}

    @property
    def definition(self) -> NetDef:
        """Internal: the definition, only to read. `Proto` makes the net index its blobs anew."""
        return self._net

    def Proto(self) -> NetDef:
        """The definition itself; changes to it count."""
        self._indexed = -1
        return self._net

    def Name(self) -> str:
        return self._net.name

    def __str__(self) -> str:
        return self._net.name

    def BlobIsDefined(self, blob: object) -> bool:
        """Whether it is an external input, or an operator or an inner net writes it."""
        name = full_name(blob)
        return bool(name) and (name in self._defined_names() or name in self._search_inner_nets())

    def UsesBlob(self, blob: object) -> bool:
        """Whether it is an external input, or an operator or an inner net reads it."""
        name = full_name(blob)
        return self.is_external_input(name) or any(name in uses(op).reads for op in self._net.op)

    def UsedBlobNames(self) -> set[str]:
        self._search_inner_nets()
        reads = (name for operator in self._net.op for name in operator.input)
        return {*self._defined, *self._inner_names, *self._net.external_output, *reads} - {""}

    @explains_misuse
    def GetBlobRef(self, blob_name: object) -> BlobReference:
        name = full_name(blob_name)
        if not self.BlobIsDefined(name):
            raise self._undefined(name)
        return self._reference(name)

    def NextName(self, prefix: str | None = None, output_id: int | None = None) -> str:
        """A name that, in the current name scope, this net does not define."""
        defined, scope = self._defined_names(), current.prefix
        if not prefix:
            name = self._numbered(f"{self._net.name}_blob_")
            while scope + name in defined:
                name = self._numbered(f"{self._net.name}_blob_")
            return name
        stem, ending = f"{self._net.name}/{prefix}", "" if output_id is None else f":{output_id}"
        name = stem + ending
        while scope + name in defined:
            name = self._numbered(f"{stem}_", ending, first=2)
        return name

    def NextBlob(self, prefix: object = "unnamed") -> BlobReference:
        """A blob that this net neither uses nor has handed out. It takes no name scope."""
        self._search_inner_nets()
        stem = name = full_name(prefix)
        while name in self._defined or name in self._reserved or name in self._inner_names:
            name = self._numbered(f"{stem}_auto_")
        self._reserved.add(name)
        return self._reference(name)

    def NextScopedBlob(self, prefix: object = "unnamed") -> BlobReference:
        return self.NextBlob(ScopedName(prefix))

    @property
    def external_inputs(self) -> list[BlobReference]:
        return [self._reference(name) for name in self._net.external_input]

    @property
    def external_outputs(self) -> list[BlobReference]:
        return [self._reference(name) for name in self._net.external_output]

    def is_external_input(self, blob: object) -> bool:
        self._defined_names()
        return full_name(blob) in self._external

    @explains_misuse
    def AddExternalInput(self, *inputs: object) -> BlobReference | list[BlobReference]:
        """Returns one reference for one name, and else a list. Names take no name scope."""
        names = _flat_names(inputs)
        for name, count in Counter(names).items():
            if count > 1 or (name in self._declared and self.is_external_input(name)):
                raise NetError(f"net {self.Name()!r} is given the external input {name!r} twice")
        self._declared.update(names)
        for name in names:
            if not self.is_external_input(name):
                self._add_external_input(name)
        references = [self._reference(name) for name in names]
        return references[0] if len(inputs) == 1 and is_name(inputs[0]) else references

    @explains_misuse
    def AddExternalOutput(self, *outputs: object) -> None:
        self._net.external_output.extend([str(self.GetBlobRef(n)) for n in _flat_names(outputs)])

    AddExternalInputs = AddExternalInput
    AddExternalOutputs = AddExternalOutput

    def AddScopedExternalInputs(self, *inputs: object) -> BlobReference | list[BlobReference]:
        return self.AddExternalInput(*map(ScopedName, inputs))

    def AddScopedExternalOutputs(self, *outputs: object) -> None:
        self.AddExternalOutput(*map(ScopedName, outputs))

    def extend_ops(self, new_ops: Iterable[OperatorDef]) -> None:
        """Append copies of operators. What they read is not listed as an external input."""
        defined, operators = self._defined_names(), list(new_ops)
        self._net.op.extend(operators)
        self._indexed += len(operators)
        self._note_blobs_of(operators, defined)

    def insert_op_at_idx(self, op: OperatorDef, op_idx: int) -> None:
        self.Proto().op.insert(op_idx, op)

    def _undefined(self, name: str) -> NetError:
        hint = did_you_mean(name, self._defined)
        return _UndefinedBlob(f"net {self.Name()!r} does not define blob {name!r}", hint=hint)

    def _reference(self, name: str) -> BlobReference:
        return BlobReference(name, self)

    def _numbered(self, before: str, after: str = "", first: int = 0) -> str:
        number = self._next_numbers.get((before, after), first)
        self._next_numbers[before, after] = number + 1
        return f"{before}{number}{after}"

    def _add_external_input(self, name: str) -> None:
        self._net.external_input.append(name)
        self._external.add(name)
        self._defined.add(name)

    def _defined_names(self) -> set[str]:
        if self._indexed != len(self._net.op):
            self._external = set(self._net.external_input)
            self._defined = set(self._external)
            self._note_blobs_of(self._net.op, self._defined)
            self._indexed = len(self._net.op)
            self._inner_writes, self._inner_names, self._searched = set(), set(), 0
        return self._defined

    def _search_inner_nets(self) -> set[str]:
        """Gives what they write. It is left until a question needs it, to keep building fast."""
        self._defined_names()
        for operator in self._net.op[self._searched :]:
            if operator.arg and inner_nets(operator):
                used = uses(operator)
                self._inner_writes.update(used.writes)
                self._inner_names.update(used.reads, used.may_read)
        self._searched = len(self._net.op)
        return self._inner_writes

    def _note_blobs_of(self, operators: Iterable[OperatorDef], defined: set[str]) -> None:
        for operator in operators:
            defined.update(operator.output[:])
            self._reserved.update(operator.input[:])


def _flat_names(blobs: Iterable[object]) -> list[str]:
    groups = (each if isinstance(each, list | tuple) else [each] for each in blobs)
    return [full_name(blob) for blob in itertools.chain.from_iterable(groups)]
