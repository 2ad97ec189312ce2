"""Score a dataset on Dask's workers, to which a model travels once, with a kernel of this script.

    pip install "dask[array,distributed]"
    python examples/cluster/score_with_dask.py [SCHEDULER'S ADDRESS]

Without an address it starts a cluster of two processes on this machine.
"""

import os
import sys
from typing import Any

import dask.array
import numpy as np
from distributed import Client

import opcore

ROWS, FEATURES, CHUNK = 200_000, 16, 10_000


@opcore.op("Standardize", pure=True)
def standardize(x: Any, *, mean: float, deviation: float) -> Any:
    return (x - mean) / deviation


def scorer() -> opcore.Model:
    opcore.default_registry().add(standardize)
    net = opcore.Net("scorer")
    features = net.Standardize("rows", "features", mean=0.5, deviation=0.29)
    net.Sigmoid(net.FC([features, "w", "b"], "logit"), "score")
    weights = np.random.default_rng(0).standard_normal((1, FEATURES), np.float32)
    return opcore.load(net, {"w": weights, "b": np.zeros(1, np.float32)}, concurrency=2)


def score(rows: Any, model: opcore.Model) -> tuple[Any, int]:
    return model(rows=rows)["score"], os.getpid()


def main(address: str = "") -> None:
    model = scorer()
    table = dask.array.random.default_rng(1).random(
        (ROWS, FEATURES), np.float32, chunks=(CHUNK, -1)
    )
    local = {"n_workers": 2, "host": "127.0.0.1", "dashboard_address": None}
    with Client(address) if address else Client(**local) as client:
        everywhere = client.scatter(model, broadcast=True, hash=False)
        parts = [dask.delayed(score)(chunk, everywhere) for chunk in table.to_delayed().ravel()]
        scores, processes = zip(*client.gather(client.compute(parts)), strict=True)
        here = model(rows=table.compute())["score"]
    difference = abs(np.concatenate(scores) - here).max()
    print(f"{ROWS} rows in {len(set(processes))} processes; largest difference {difference:.1g}")


if __name__ == "__main__":
    main(*sys.argv[1:])
