"""The examples learn, score and serve."""

import asyncio
import importlib
import re
import socket
import subprocess
import sys
from pathlib import Path

import aiohttp
import numpy as np
import onnx
import tokenizers
from aiohttp.test_utils import TestServer

from onnx_models import parsed
from opcore import storage

EXAMPLES = Path(__file__).parent.parent / "examples"


def accuracies_printed_by(name, *arguments):
    printed = subprocess.check_output([sys.executable, EXAMPLES / name, *arguments], text=True)
    assert "\x1b" not in printed, "a progress bar was drawn into a pipe"
    return printed, [float(each) for each in re.findall(r"accuracy ([\d.]+)%", printed)]


def test_the_cnn_is_trained_checkpointed_and_served(tmp_path, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    printed, (*_, held_out, served) = accuracies_printed_by("train_cnn.py", tmp_path)
    assert "served accuracy" in printed
    assert held_out >= 97
    assert served >= 90
    saved = storage.load_blobs(tmp_path / "checkpoint.minidb")
    assert {"conv1_w", "conv1_w_momentum", "norm1_rm", "optimizer_iteration"} <= set(saved)


def test_the_recommender_predicts_pairs_that_it_has_not_seen():
    _, (before, after) = accuracies_printed_by("recommender.py")
    assert before < 60
    assert after > 90


def test_two_dask_workers_score_as_this_process_does():
    printed = subprocess.check_output(
        [sys.executable, EXAMPLES / "cluster" / "score_with_dask.py"], text=True
    )
    assert printed.startswith("200000 rows in 2 processes")
    assert float(printed.split()[-1]) < 1e-6


def bag_of_words(folder, texts):
    """The files of a stand-in for MiniLM, in which each word has an axis of its own."""
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel(unk_token="?"))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    trainer = tokenizers.trainers.WordLevelTrainer(special_tokens=["?"], show_progress=False)
    tokenizer.train_from_iterator(texts, trainer)
    tokenizer.save(str(folder / "tokenizer.json"))
    model = parsed("""
        g (int64[b, t] input_ids, int64[b, t] attention_mask, int64[b, t] token_type_ids)
        => (float[b, t, c] last_hidden_state) { last_hidden_state = Gather(table, input_ids) }""")
    table = np.eye(tokenizer.get_vocab_size(), dtype="float32")
    model.graph.initializer.append(onnx.numpy_helper.from_array(table, "table"))
    onnx.save(model, folder / "model.onnx")
    return str(folder / "model.onnx"), str(folder / "tokenizer.json")


def test_the_service_answers_each_of_many_requests(tmp_path, monkeypatch, opcore_registry):
    monkeypatch.syspath_prepend(EXAMPLES)
    service = importlib.import_module("service")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    app = service.application(*bag_of_words(tmp_path, service.DOCUMENTS), port)
    queries = ["train", "a cloth bag", "lively starter", "rates"] * 8

    async def main():
        async with TestServer(app, port=port) as server, aiohttp.ClientSession() as session:

            async def ask(path, **query):
                async with session.get(server.make_url(path), params=query) as response:
                    return await response.json(content_type=None)

            answers = await asyncio.gather(*(ask("/search", q=each) for each in queries))
            assert [each["best"] for each in answers] == service.DOCUMENTS * 8
            assert (await ask("/stats"))["succeeded"] == 32

    asyncio.run(main())
