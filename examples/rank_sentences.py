"""Rank sentences by their likeness to a query, with MiniLM's ONNX file.

    pip install huggingface_hub tokenizers
    python examples/rank_sentences.py ["a query" ["a sentence" ...]]

The first run downloads the model, of 90 MB, from Hugging Face.
"""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

import opcore

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
QUERY = "How do I keep bread from going stale?"
SENTENCES = [
    "The train to the coast leaves at nine.",
    "Store a loaf in a cloth bag, or freeze it in slices.",
    "Sourdough needs a lively starter.",
    "Interest rates rose again this quarter.",
]


def embed(texts: Sequence[str]) -> Any:
    """A vector of length 1 for each text."""
    tokenizer = Tokenizer.from_file(hf_hub_download(REPOSITORY, "tokenizer.json"))
    tokenizer.enable_padding()
    encodings = tokenizer.encode_batch(list(texts))
    ids = np.array([each.ids for each in encodings])
    mask = np.array([each.attention_mask for each in encodings])

    model = opcore.load(hf_hub_download(REPOSITORY, "onnx/model.onnx"))
    outputs = model(input_ids=ids, attention_mask=mask, token_type_ids=np.zeros_like(ids))

    sums = (outputs["last_hidden_state"] * mask[..., None]).sum(axis=1)
    return sums / np.linalg.norm(sums, axis=1, keepdims=True)


def main(query: str = QUERY, *given: str) -> None:
    sentences = given or SENTENCES
    vectors = embed([query, *sentences])
    print(query)
    for score, sentence in sorted(zip(vectors[1:] @ vectors[0], sentences, strict=True))[::-1]:
        print(f"{score:6.2f}  {sentence}")


if __name__ == "__main__":
    main(*sys.argv[1:])
