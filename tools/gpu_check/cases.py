"""Calls of single operators, and the file in which they are kept."""

import base64
import json
import lzma
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import ml_dtypes  # noqa: F401  # It teaches NumPy names such as "bfloat16".
import numpy as np
from google.protobuf import text_format
from numpy.typing import NDArray

import opcore
from opcore.proto import OperatorDef

FILE = Path(__file__).with_name("cases.jsonl.xz")


def kernel_name(kernel: Any) -> str:
    """Such as `Relu`, `ai.onnx::Clip-11` or `Allreduce/NCCL`. It takes a manifest's offer too."""
    domain, version, engine = kernel.domain, kernel.version, kernel.engine
    return f"{domain and f'{domain}::'}{kernel.name}{f'-{version}' if version else ''}" + (
        engine and f"/{engine}"
    )


def kernel_names(device: str) -> set[str]:
    registry = opcore.Registry()
    registry.complete_index()
    offers = (offer for _, offer in registry.known_providers("operator"))
    return {kernel_name(offer) for offer in offers if offer.device == device}


class Case(NamedTuple):
    kernel: str
    definition: OperatorDef
    inputs: dict[str, NDArray[Any]]

    @property
    def is_plain(self) -> bool:
        """Whether no input is empty, and all floats are modest enough for float16."""
        arrays = self.inputs.values()
        return all(x.size and (x.dtype.kind != "f" or (abs(x) < 100).all()) for x in arrays)


def write_cases(cases: Iterable[Case]) -> None:
    with lzma.open(FILE, "wt") as file:
        for kernel, definition, inputs in cases:
            arrays = {
                name: [x.dtype.name, x.shape, base64.b16encode(x.tobytes()).decode()]
                for name, x in inputs.items()
            }
            text = text_format.MessageToString(definition, as_one_line=True)
            print(json.dumps([kernel, text, arrays]), file=file)


def read_cases() -> list[Case]:
    with lzma.open(FILE, "rt") as file:
        return [
            Case(
                kernel,
                text_format.Parse(text, OperatorDef()),
                {
                    name: np.frombuffer(base64.b16decode(data), dtype).reshape(shape)
                    for name, (dtype, shape, data) in arrays.items()
                },
            )
            for kernel, text, arrays in map(json.loads, file)
        ]
