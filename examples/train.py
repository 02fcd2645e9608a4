#!/usr/bin/env python3
"""A PyTorch job that reports its epochs and can be preempted. It runs as well with no planner.

    sw-submit --preemptible --epochs 20 -- python3 train.py model.pt
    sw-submit --preemptible --epochs 20 --gpus 2 -- torchrun --nproc_per_node 2 train.py model.pt
    sw-submit --preemptible --epochs 20 --scaling 1,2,4 -- torchrun train.py model.pt

For a job of your own, take shockwave.py, save(), must_stop() and the loop in train().
"""

# mypy: allow-untyped-calls

import argparse
import os
import sys
import time
from typing import Any

import torch
import torch.distributed as dist

import shockwave

RANK = int(os.environ.get("RANK", 0))
RANKS = int(os.environ.get("WORLD_SIZE", 1))
SAMPLES = 2048
MICRO_BATCH = 32  # as many samples as fit one GPU


def save(state: dict[str, Any], path: str) -> None:
    """The rename keeps the last checkpoint whole if the job is killed while it saves."""
    if RANK == 0:
        with open(path + ".new", "wb") as f:
            torch.save(state, f)
            f.flush()
            os.fsync(f.fileno())
        os.replace(path + ".new", path)


def must_stop(device: Any) -> bool:
    """The ranks get the signal at different moments, and must stop after the same step."""
    votes = torch.tensor([float(shockwave.signalled.is_set())], device=device)
    if RANKS > 1:
        dist.all_reduce(votes)
    return bool(votes.item() > 0)


def learn(model: Any, optimizer: Any, x: Any, y: Any) -> None:
    """One step on the whole batch. With fewer ranks, each accumulates more micro-batches."""
    optimizer.zero_grad()
    for part, labels in zip(x[RANK::RANKS].split(MICRO_BATCH), y[RANK::RANKS].split(MICRO_BATCH)):
        (torch.nn.functional.mse_loss(model(part), labels, reduction="sum") / len(x)).backward()
    if RANKS > 1:
        for parameter in model.parameters():
            dist.all_reduce(parameter.grad)
    optimizer.step()


def train(args: argparse.Namespace, device: Any) -> int:
    torch.manual_seed(1)
    x = torch.randn(SAMPLES, 16).to(device)
    y = torch.sin(x.sum(1, keepdim=True) / 4)
    model = torch.nn.Sequential(torch.nn.Linear(16, 64), torch.nn.Tanh(), torch.nn.Linear(64, 1))
    optimizer = torch.optim.SGD(model.to(device).parameters(), lr=0.02, momentum=0.9)

    state: dict[str, Any] = {"epoch": 1, "next": 0, "seconds": 0.0}
    if os.path.exists(args.checkpoint):
        state = torch.load(args.checkpoint, map_location=device)
        model.load_state_dict(state["model"])
        optimizer.load_state_dict(state["optimizer"])

    while state["epoch"] <= args.epochs and not must_stop(device):
        began = time.monotonic()
        batch = 64 if state["epoch"] <= args.epochs / 2 else 128
        if state["next"] == 0 and RANK == 0:
            shockwave.report(state["epoch"], batch)
        # The order follows from the epoch, so that a resumed run sees the same batches.
        order = torch.randperm(SAMPLES, generator=torch.Generator().manual_seed(state["epoch"]))
        chosen = order[state["next"]:state["next"] + batch]
        learn(model, optimizer, x[chosen], y[chosen])
        time.sleep(args.pace)
        state["next"] += batch
        state["seconds"] += time.monotonic() - began
        if state["next"] >= SAMPLES:
            if RANK == 0:
                shockwave.report(state["epoch"], batch, state["seconds"])
            state.update(epoch=state["epoch"] + 1, next=0, seconds=0.0)

    state.update(model=model.state_dict(), optimizer=optimizer.state_dict())
    save(state, args.checkpoint)
    return shockwave.STOPPED if state["epoch"] <= args.epochs else 0


def main() -> int:
    shockwave.listen()
    parser = argparse.ArgumentParser(description="Train a small network, and survive preemption.")
    parser.add_argument("--epochs", type=int, default=20)
    parser.add_argument("--pace", type=float, default=0, help="seconds to add to each step")
    parser.add_argument("checkpoint")
    args = parser.parse_args()

    device = torch.device("cpu")
    if torch.cuda.is_available():
        device = torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0)))
        torch.cuda.set_device(device)
    if RANKS > 1:
        dist.init_process_group("nccl" if device.type == "cuda" else "gloo")
    status = train(args, device)
    if RANKS > 1:
        dist.barrier()  # torchrun ends all ranks when one exits, and rank 0 may still be saving.
        dist.destroy_process_group()
    return status


if __name__ == "__main__":
    sys.exit(main())
