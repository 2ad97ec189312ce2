"""Train one model in several processes, and check it against one process with all their rows.

torchrun --nproc-per-node 2 examples/distributed.py
"""

import argparse
import itertools
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

import opcore
from opcore.training import ModelHelper, brew, data_parallel, optimizer

FEATURES, CLASSES, WIDTHS = 32, 4, (64, 64)
ROWS_PER_PROCESS, STEPS, TOLERANCE = 32, 100, 1e-4
RULE = np.random.default_rng(0).normal(size=(FEATURES, CLASSES))


def build(rendezvous: dict[str, Any] | None, widths: Sequence[int] = WIDTHS) -> ModelHelper:
    def add_layers(model: ModelHelper, loss_scale: float) -> list[Any]:
        x = "x"
        for depth, sizes in enumerate(itertools.pairwise([FEATURES, *widths])):
            x = model.net.Tanh(brew.fc(model, x, f"fc{depth}", *sizes), f"tanh{depth}")
        scores = brew.fc(model, x, "scores", widths[-1], CLASSES)
        # The gradients of all replicas are summed, and the scale makes that their mean.
        _, loss = model.net.SoftmaxWithLoss([scores, "label"], ["p", "loss"], scale=loss_scale)
        return [loss]

    model = ModelHelper("classifier")
    data_parallel.Parallelize(
        model,
        input_builder_fun=lambda model: None,
        forward_pass_builder_fun=add_layers,
        optimizer_builder_fun=lambda model: optimizer.build_sgd(model, 0.05, momentum=0.9),
        cpu_device=True,
        rendezvous=rendezvous,
        net_type="async_scheduling",
    )
    # Whatever the others draw, they start from the parameters of shard 0.
    model.param_init_net.set_rand_seed(rendezvous["shard_id"] if rendezvous else 0)
    return model


def feed(ws: opcore.Workspace, step: int, shards: Sequence[int], rows: int) -> None:
    """The rows that these shards have at this step."""
    parts = [np.random.default_rng([step, each]).normal(size=(rows, FEATURES)) for each in shards]
    x = np.concatenate(parts)
    ws.feed_blob("cpu_0/x", x.astype(np.float32))
    ws.feed_blob("cpu_0/label", (x @ RULE).argmax(axis=1).astype(np.int32))


def train(model: ModelHelper, shards: Sequence[int], steps: int) -> opcore.Workspace:
    ws = opcore.Workspace()
    ws.run(model.param_init_net)
    feed(ws, 0, shards, ROWS_PER_PROCESS)
    net = ws.create_net(model.net)
    for step in range(steps):
        feed(ws, step, shards, ROWS_PER_PROCESS)
        net.run()
        if step and step % STEPS == 0:
            print(f"step {step}", flush=True)
    return ws


def report(name: str, ws: opcore.Workspace, model: ModelHelper) -> NDArray[Any]:
    """Print the accuracy on the last batch, and return all the parameters."""
    is_right = ws.fetch_blob("cpu_0/p").argmax(axis=1) == ws.fetch_blob("cpu_0/label")
    print(f"{name}: accuracy {is_right.mean():.1%} on its last {len(is_right)} rows")
    return np.concatenate([ws.fetch_blob(param).ravel() for param in model.GetParams()])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=STEPS)
    parser.add_argument("--timeout", type=float, default=30, help="seconds to wait for a peer")
    arguments = parser.parse_args()
    rendezvous = data_parallel.launcher_rendezvous()
    if rendezvous is None:
        sys.exit(f"Start it with: torchrun --nproc-per-node 2 {sys.argv[0]}")
    shard, count = rendezvous["shard_id"], rendezvous["num_shards"]
    model = build(rendezvous | {"timeout_sec": arguments.timeout})
    ws = train(model, [shard], arguments.steps)
    for param in model.GetParams():
        if others := data_parallel.differing_shards(ws, model, param):
            sys.exit(f"{param} of process {shard} differs in processes {others}")
    if shard == 0:
        together = report(f"process 0 of {count}", ws, model)
        single = build(None)
        alone = report("one process alone", train(single, range(count), arguments.steps), single)
        difference = abs(together - alone).max()
        print(f"their parameters differ by at most {difference:.1e}")
        if not difference <= TOLERANCE:
            sys.exit("That is more than rounding explains.")


if __name__ == "__main__":
    main()
