"""Small tools for the core's tests, which bring their own operators."""

import subprocess
import sys
import textwrap

import numpy as np

import opcore
from opcore.proto import NetDef

THREADED = ["dag", "async_dag", "prof_dag", "async_scheduling", "async_polling", "parallel"]
NET_TYPES = ["simple", "simple_refcount", *THREADED]
# For waits that succeed at once unless the code under test is wrong.
PATIENCE = 20


def workspace_with(*declared, **blobs):
    """A workspace whose registry has only these kernels and hooks."""
    registry = opcore.Registry(discover=False)
    registry.set_error_handler("raise")
    registry.add(*declared)
    workspace = opcore.Workspace(registry=registry)
    for name, value in {"x": np.ones(3, "float32"), **blobs}.items():
        workspace.feed_blob(name, value)
    return workspace


def net_of(*operators, **fields):
    """Each operator is a definition, or text such as "Add a b -> c"."""
    definitions = [operator(each) if isinstance(each, str) else each for each in operators]
    return NetDef(**{"name": "demo", **fields}, op=definitions)


def operator(text, **keywords):
    left, _, outputs = text.partition("->")
    kind, *inputs = left.split()
    return opcore.CreateOperator(kind, inputs, outputs.split(), **keywords)


def operator_types(model):
    """What a loaded model runs, once its passes are done."""
    return " ".join(each.definition.type for each in model.net.executor.frame.program.instructions)


def run_python(script, **options):
    """Run a script in a new interpreter, and return what it printed."""
    command = [sys.executable, "-c", textwrap.dedent(script)]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=100, **options)
    assert ended.returncode == 0, ended.stderr
    return ended.stdout.strip()


@opcore.op("Inc", pure=True, inplace=True)
def increment(*xs):
    return sum(map(np.asarray, xs)) + 1
