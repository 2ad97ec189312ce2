"""A search service, in which a tokenizer, MiniLM, pooling and an async lookup are one net.

    pip install aiohttp huggingface_hub tokenizers
    python examples/service.py [PORT]
    curl 'http://127.0.0.1:8080/search?q=how+to+store+bread'

The first run downloads the model, of 90 MB. The lookup calls the service's own /nearest, which
stands in for a vector database. /stats gives the model's counts.
"""

import json
import sys
from collections.abc import AsyncIterator
from typing import Any

import aiohttp
import numpy as np
from aiohttp import web
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

import opcore

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
DOCUMENTS = [
    "The train to the coast leaves at nine.",
    "Store a loaf in a cloth bag, or freeze it in slices.",
    "Sourdough needs a lively starter.",
    "Interest rates rose again this quarter.",
]
LIMITS: dict[str, Any] = {"concurrency": 8, "max_batch": 32, "max_queue": 64, "timeout": 1.0}
# A batch is as long as its longest text, so one long query must not hold up its neighbours.
MOST_TOKENS = 64
SEARCH = web.AppKey("search", opcore.Model)
INDEX = web.AppKey("index", np.ndarray)


@opcore.op("Tokenize", pure=True, outputs=3, thread_safe=True)
class Tokenize:
    def __init__(self, *, file: str) -> None:
        self._tokenizer = Tokenizer.from_file(file)
        self._tokenizer.enable_padding()
        self._tokenizer.enable_truncation(MOST_TOKENS)

    def __call__(self, texts: Any) -> Any:
        encodings = self._tokenizer.encode_batch([text.decode() for text in texts])
        ids = np.array([each.ids for each in encodings])
        return ids, np.array([each.attention_mask for each in encodings]), np.zeros_like(ids)


@opcore.op("MeanPool", pure=True)
def mean_pool(hidden: Any, mask: Any) -> Any:
    sums = np.einsum("btc,bt->bc", hidden, mask.astype(hidden.dtype))
    return sums / np.linalg.norm(sums, axis=1, keepdims=True)


@opcore.op("Lookup", thread_safe=True)
class Lookup:
    """One request for a whole batch, through a session that lasts as long as the model."""

    def __init__(self, *, url: str) -> None:
        self._url = url

    async def __aenter__(self) -> None:
        self._session = aiohttp.ClientSession(raise_for_status=True)

    async def __aexit__(self, *error: object) -> None:
        await self._session.close()

    async def __call__(self, vectors: Any) -> Any:
        async with self._session.post(self._url, data=vectors.tobytes()) as response:
            return np.array(await response.json())


def embedding_net(encoder: opcore.Model, tokenizer_file: str) -> opcore.Net:
    net = opcore.Net("search")
    ids, mask, types = net.Tokenize("text", ["ids", "mask", "types"], file=tokenizer_file)
    outputs = encoder.add_to(net, input_ids=ids, attention_mask=mask, token_type_ids=types)
    net.MeanPool([outputs["last_hidden_state"], mask], "vector")
    return net


async def search(request: web.Request) -> web.Response:
    if not (query := request.query.get("q")):
        raise web.HTTPBadRequest(text="give a query, as in /search?q=bread")
    try:
        (hit,) = (await request.app[SEARCH].call_async(text=[query]))["hits"]
    except opcore.OverloadedError:
        raise web.HTTPServiceUnavailable(headers={"Retry-After": "1"}) from None
    except opcore.RunTimeoutError:
        raise web.HTTPGatewayTimeout from None
    return web.json_response({"query": query, "best": DOCUMENTS[hit]})


async def nearest(request: web.Request) -> web.Response:
    index = request.app[INDEX]
    vectors = np.frombuffer(await request.read(), index.dtype).reshape(-1, index.shape[1])
    return web.json_response(np.einsum("qc,dc->qd", vectors, index).argmax(axis=1).tolist())


async def stats(request: web.Request) -> web.Response:
    return web.Response(text=json.dumps(request.app[SEARCH].stats()._asdict()))


def application(model_file: str, tokenizer_file: str, port: int) -> web.Application:
    async def models(app: web.Application) -> AsyncIterator[None]:
        opcore.default_registry().add(Tokenize, mean_pool, Lookup)
        with opcore.load(model_file) as encoder:
            net = embedding_net(encoder, tokenizer_file)
            app[INDEX] = opcore.load(net)(text=DOCUMENTS)["vector"]
            net.Lookup("vector", "hits", url=f"http://127.0.0.1:{port}/nearest")
            async with opcore.load(net, **LIMITS) as app[SEARCH]:
                yield

    app = web.Application()
    app.cleanup_ctx.append(models)
    app.add_routes(
        [web.get("/search", search), web.post("/nearest", nearest), web.get("/stats", stats)]
    )
    return app


def main(port: str = "8080") -> None:
    files = [hf_hub_download(REPOSITORY, name) for name in ("onnx/model.onnx", "tokenizer.json")]
    app = application(files[0], files[1], int(port))
    # A client that hangs up then cancels its call.
    web.run_app(app, host="127.0.0.1", port=int(port), handler_cancellation=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
