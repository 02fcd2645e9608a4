"""Makes a Lightning run report its epochs, and checkpoint on the planner's signal.

Copy this file and shockwave.py beside your own, and in place of trainer.fit(model, ...) write

    shockwave_lightning.fit(trainer, model, ...)
"""

# mypy: allow-subclassing-any

import os
import sys
from typing import Any, Optional

from lightning.pytorch import Callback

import shockwave


class Shockwave(Callback):
    """Saves to `path` after each epoch and on the signal."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.epoch: Optional[shockwave.Epoch] = None

    def on_train_start(self, trainer: Any, model: Any) -> None:
        shockwave.listen()  # Lightning's own handler would exit without saving.

    def on_train_batch_start(self, trainer: Any, model: Any, batch: Any, index: int) -> None:
        if self.epoch is None and trainer.is_global_zero:
            size = getattr(trainer.train_dataloader, "batch_size", None) or 1
            size *= trainer.world_size * trainer.accumulate_grad_batches
            done = index / trainer.num_training_batches
            self.epoch = shockwave.Epoch(trainer.current_epoch + 1, size, done)

    def on_train_batch_end(self, trainer: Any, model: Any, _: Any, batch: Any, index: int) -> None:
        # A checkpoint has no gradients, so stop only after a step of the optimizer.
        if (index + 1) % trainer.accumulate_grad_batches == 0 or trainer.is_last_batch:
            if trainer.strategy.reduce_boolean_decision(shockwave.signalled.is_set(), all=False):
                trainer.save_checkpoint(self.path)
                if trainer.is_last_batch:
                    self.end_epoch()
                sys.exit(shockwave.STOPPED)

    def on_train_epoch_end(self, trainer: Any, model: Any) -> None:
        trainer.save_checkpoint(self.path)
        self.end_epoch()

    def end_epoch(self) -> None:
        if self.epoch is not None:
            self.epoch.end()
        self.epoch = None


def fit(trainer: Any, *args: Any, **options: Any) -> None:
    """As trainer.fit. A job resumes from its own checkpoint, JOB.ckpt in default_root_dir."""
    job = os.environ.get("SW_JOB") or os.environ.get("SLURM_JOB_ID")
    if job:
        path = os.path.join(trainer.default_root_dir, job + ".ckpt")
        trainer.callbacks.append(Shockwave(path))
        if os.path.exists(path):
            options["ckpt_path"] = path
    trainer.fit(*args, **options)
