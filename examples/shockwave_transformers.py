"""Makes a Hugging Face Trainer report its epochs, and checkpoint on the planner's signal.

Copy this file and shockwave.py beside your own, and in place of trainer.train() write

    shockwave_transformers.train(trainer)
"""

# mypy: allow-subclassing-any, allow-untyped-calls

import pathlib
import sys
from typing import Any, Optional

import torch
import torch.distributed as dist
from transformers import TrainerCallback

import shockwave


class Shockwave(TrainerCallback):
    def __init__(self) -> None:
        self.epoch: Optional[shockwave.Epoch] = None
        self.stopping = False

    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        shockwave.listen()

    def on_step_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if self.epoch is None and state.is_world_process_zero:
            whole, done = divmod(state.epoch or 0, 1)
            size = args.train_batch_size * args.gradient_accumulation_steps * args.world_size
            self.epoch = shockwave.Epoch(int(whole) + 1, size, done)

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        # The ranks get the signal at different moments, and must stop after the same step.
        votes = torch.tensor([float(shockwave.signalled.is_set())])
        if args.world_size > 1:
            votes = votes.to(args.device)
            dist.all_reduce(votes)
        self.stopping = bool(votes.item()) and state.global_step < state.max_steps
        control.should_save |= self.stopping

    def on_save(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if self.stopping:
            self.on_epoch_end(args, state, control)
            if args.world_size > 1:
                dist.barrier()
            sys.exit(shockwave.STOPPED)

    def on_epoch_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if self.epoch is not None and state.epoch >= self.epoch.number:
            self.epoch.end()
            self.epoch = None


def train(trainer: Any, **options: Any) -> Any:
    """As trainer.train. It resumes from the last checkpoint in output_dir, so give each its own."""
    # This file is written last, so a checkpoint that was cut short lacks it.
    saved = pathlib.Path(trainer.args.output_dir).glob("checkpoint-*[0-9]/trainer_state.json")
    last = max(saved, key=lambda path: int(path.parent.name.split("-")[-1]), default=None)
    if last is not None:
        options["resume_from_checkpoint"] = str(last.parent)
    trainer.add_callback(Shockwave())
    return trainer.train(**options)
