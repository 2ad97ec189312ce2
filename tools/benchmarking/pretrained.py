"""Public pretrained models, which are downloaded on first use, and what each is given."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

_MINILM = "Xenova/all-MiniLM-L6-v2"
_VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"


class Pretrained(NamedTuple):
    # Gives the model's file, which it may write into the folder.
    file: Callable[[Path], str]
    feed: dict[str, Any]
    peer: str = "ONNX Runtime"
    # With more than one, each sends one row of the feed, and a run answers them all.
    callers: int = 1
    # How far the peer's result may lie from opcore's.
    tolerance: float = 1e-3
    needs: tuple[str, ...] = ("huggingface_hub",)


def _published(repository: str, name: str) -> Callable[[Path], str]:
    def download(folder: Path) -> str:
        from huggingface_hub import hf_hub_download

        return hf_hub_download(repository, name)

    return download


def _exported_minilm(folder: Path) -> str:
    import torch
    from transformers import AutoModel

    module = AutoModel.from_pretrained("sentence-transformers/all-MiniLM-L6-v2", return_dict=False)
    example = {name: torch.from_numpy(value) for name, value in _tokens(8, 64).items()}
    with torch.no_grad():
        torch.export.save(torch.export.export(module.eval(), (), example), folder / "model.pt2")
    return str(folder / "model.pt2")


def _tokens(batch: int, length: int) -> dict[str, Any]:
    ids = np.random.default_rng(0).integers(1000, 20000, (batch, length))
    return {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}


def _phonemes(count: int) -> dict[str, Any]:
    """The first and the last scale are those of its noise, without which runs agree."""
    ids = np.random.default_rng(0).integers(1, 100, (1, count))
    scales = np.array([0, 1, 0], np.float32)
    return {"input": ids, "input_lengths": np.array([count]), "scales": scales}


_PLAIN = _published(_MINILM, "onnx/model.onnx")
_QUANTISED = _published(_MINILM, "onnx/model_quantized.onnx")
PRETRAINED = {
    "MiniLM, 1 x 16 tokens": Pretrained(_PLAIN, _tokens(1, 16)),
    "MiniLM, 8 x 64 tokens": Pretrained(_PLAIN, _tokens(8, 64)),
    "MiniLM, 32 callers of 16 tokens": Pretrained(_PLAIN, _tokens(32, 16), callers=32),
    "MiniLM in int8, 8 x 64 tokens": Pretrained(_QUANTISED, _tokens(8, 64), tolerance=0.2),
    "MiniLM from torch.export, 8 x 64": Pretrained(
        _exported_minilm, _tokens(8, 64), "torch", needs=("transformers",)
    ),
    "Piper's speech, 40 phonemes": Pretrained(
        _published("rhasspy/piper-voices", _VOICE), _phonemes(40), tolerance=0.01
    ),
}
