"""Makes a Lightning run report its epochs, and checkpoint on the planner's signal.

Copy this file and shockwave.py beside your own, and in place of trainer.fit(model, ...) write

    shockwave_lightning.fit(trainer, model, ...)

A resumed run has the samples and the weights of one that was never stopped. Lightning alone forgets
the place in the loader and the random numbers, and has no hook between two batches. So this file
reaches into its loops, as they are in Lightning 2.6.
"""

# mypy: allow-subclassing-any, allow-untyped-calls

import os
import sys
from typing import Any, Optional

import torch.distributed as dist
from lightning.pytorch import Callback

import shockwave


class Shockwave(Callback):
    """Saves to `path` between two epochs, at the end, and before a batch after the signal."""

    def __init__(self, path: str, epochs_before: int) -> None:
        self.path, self.epochs_before = path, epochs_before
        self.epoch: Optional[shockwave.Epoch] = None
        self.state: dict[str, Any] = {"draws": {}}  # what this rank adds to a checkpoint
        self.states: Optional[list[Any]] = None  # the same of all ranks, while we save
        self.loaded: Optional[dict[str, Any]] = None  # the checkpoint, until it is resumed
        self.sums: dict[str, Any] = {}  # of the epoch's metrics before the stop
        self.generators: shockwave.Generators = {}  # of the loaders and their datasets
        self.wrapped: list[tuple[Any, str]] = []

    def setup(self, trainer: Any, model: Any, stage: str) -> None:
        self.trainer, self.loop = trainer, trainer.fit_loop
        shockwave.spare_workers()  # The first are started before on_train_start.
        self.wrap(self.loop, "_load_combined_loader_states", before=self.before_iter)
        self.wrap(self.loop.epoch_loop, "on_run_start", before=self.before_epoch)
        self.wrap(self.loop.epoch_loop, "advance", before=self.before_batch)
        self.wrap(self.loop, "on_run_end", after=lambda: self.save(finished=True))

    def wrap(self, loop: Any, name: str, before: Any = None, after: Any = None) -> None:
        method = getattr(loop, name)

        def wrapper(*args: Any) -> None:
            if before:
                before(*args)
            method(*args)
            if after:
                after()

        setattr(loop, name, wrapper)
        self.wrapped.append((loop, name))

    def unwrap(self) -> None:
        while self.wrapped:
            delattr(*self.wrapped.pop())

    @staticmethod
    def loaders(loop: Any) -> list[Any]:
        return list(loop._combined_loader.flattened) if loop._combined_loader is not None else []

    def find_generators(self) -> None:
        self.generators = shockwave.generators_in(
            [self.loaders(self.loop), self.loaders(self.loop.epoch_loop.val_loop)])

    def before_iter(self) -> None:
        self.find_generators()
        self.state["at_iter"] = shockwave.random_state(self.generators)
        self.state["workers"] = [shockwave.worker_states(x) for x in self.loaders(self.loop)]

    def before_epoch(self, fetcher: Any) -> None:
        if self.trainer.current_epoch > 0:  # The first epoch's iterator is made earlier.
            self.before_iter()

    def before_batch(self, fetcher: Any) -> None:
        trainer, done = self.trainer, self.loop.epoch_loop.batch_progress.current.ready
        if self.loaded is not None:
            self.resume(self.loaded, fetcher, done)
            self.loaded = None
        elif done == 0 and trainer.current_epoch > 0:
            self.save()
        # A checkpoint has no gradients, so stop only after a step of the optimizer.
        if done % trainer.accumulate_grad_batches == 0 and trainer.strategy.reduce_boolean_decision(
                shockwave.signalled.is_set(), all=False):
            self.save()
            # Lightning kills the first rank when another fails.
            sys.exit(shockwave.STOPPED if trainer.is_global_zero else 0)
        self.state["draws"] = shockwave.note_fetch(self.state["draws"], done, self.generators)
        if self.epoch is None and trainer.is_global_zero:
            size = getattr(trainer.train_dataloader, "batch_size", None) or 1
            size *= trainer.world_size * trainer.accumulate_grad_batches
            self.epoch = shockwave.Epoch(self.epochs_before + trainer.current_epoch + 1, size,
                                         done / trainer.num_training_batches)

    def sum_metrics(self) -> dict[str, Any]:
        return {name: metric for name, metric in self.loop.epoch_loop._results.items()
                if metric.is_tensor and metric.meta.on_epoch and metric.meta.is_mean_reduction}

    def save(self, finished: bool = False) -> None:
        trainer = self.trainer
        self.find_generators()
        sums = {name: (metric.value.item(), metric.cumulated_batch_size.item())
                for name, metric in self.sum_metrics().items()}
        self.state.update(
            now=shockwave.random_state(self.generators), finished=finished,
            should_stop=trainer.should_stop, sums={**sums, **self.sums},
            metrics={name: value.cpu() for name, value in trainer.callback_metrics.items()},
            validating=[shockwave.worker_states(loader)
                        for loader in self.loaders(self.loop.epoch_loop.val_loop)])
        self.states = [self.state] * trainer.world_size
        if trainer.world_size > 1:
            dist.all_gather_object(self.states, self.state)
        trainer.save_checkpoint(self.path)
        self.states = None

    def on_save_checkpoint(self, trainer: Any, model: Any, checkpoint: dict[str, Any]) -> None:
        if self.states is not None:
            checkpoint["shockwave"] = self.states

    def on_load_checkpoint(self, trainer: Any, model: Any, checkpoint: dict[str, Any]) -> None:
        if "shockwave" in checkpoint and trainer.ckpt_path == self.path:
            states = checkpoint["shockwave"]
            self.loaded = {**checkpoint, "shockwave": states[trainer.global_rank % len(states)]}
            trainer.should_stop = self.loaded["shockwave"]["finished"]

    def resume(self, checkpoint: dict[str, Any], fetcher: Any, done: int) -> None:
        trainer, state = self.trainer, checkpoint["shockwave"]
        # What the epoch's first hooks set up is gone, but what they did to the weights is saved.
        for callback in trainer.callbacks:
            callback.on_train_epoch_start(trainer, trainer.lightning_module)
        trainer.lightning_module.on_train_epoch_start()
        trainer.strategy.load_model_state_dict(checkpoint, trainer.lightning_module.strict_loading)
        trainer.strategy.load_optimizer_state_dict(checkpoint)

        self.find_generators()
        for pair in zip(self.loaders(self.loop.epoch_loop.val_loop), state["validating"]):
            shockwave.restore_workers(*pair)
        if not all(hasattr(loader, "load_state_dict") for loader in self.loaders(self.loop)):
            if trainer.current_epoch == 0:
                fetcher.teardown()
            for pair in zip(self.loaders(self.loop), state["workers"]):
                shockwave.restore_workers(*pair)
            shockwave.set_random_state(state["at_iter"], self.generators)
            iter(fetcher)
            shockwave.fetch_again(fetcher.iterator if hasattr(fetcher, "iterator_wrapper")
                                  else fetcher, done, state["draws"], self.generators)
            fetcher.fetched = max(fetcher.fetched, done)
        self.sums = dict(state["sums"]) if done > 0 else {}
        self.restore(state)

    def restore(self, state: dict[str, Any]) -> None:
        self.state = state
        self.trainer.should_stop = state["should_stop"]
        self.trainer.callback_metrics.update(state["metrics"])
        # While they are restarting, the loops leave out a validation and the schedulers it drives.
        for loop in self.loop, self.loop.epoch_loop, self.loop.epoch_loop.val_loop:
            loop.on_iteration_done()
        shockwave.set_random_state(state["now"], self.generators)

    def on_train_start(self, trainer: Any, model: Any) -> None:
        shockwave.listen()  # Lightning's own handler would exit without saving.

    def on_train_batch_end(self, trainer: Any, *_: Any) -> None:
        for name, metric in self.sum_metrics().items() if self.sums else ():
            value, count = self.sums.pop(name, (0, 0))
            metric.value = metric.value + value
            metric.cumulated_batch_size = metric.cumulated_batch_size + count

    def on_train_epoch_end(self, trainer: Any, model: Any) -> None:
        if self.epoch is not None:
            self.epoch.end()
        self.epoch, self.sums = None, {}

    def on_fit_end(self, trainer: Any, model: Any) -> None:
        if self.loaded is not None:  # An earlier run has finished this fit.
            self.loop.epoch_loop.val_loop.setup_data()
            self.find_generators()
            self.restore(self.loaded["shockwave"])
        self.unwrap()


def fit(trainer: Any, model: Any, *args: Any, name: Optional[str] = None, **options: Any) -> None:
    """As trainer.fit. A job resumes from its own checkpoint, JOB.ckpt in default_root_dir.

    Its second fit has JOB.2.ckpt, and so on. shockwave.Fit tells them apart, or `name` does.
    """
    if not shockwave.job():
        trainer.fit(model, *args, **options)
        return
    with shockwave.Fit(trainer.default_root_dir, name, model.hparams) as this:
        suffix = ".ckpt" if this.number == 1 else f".{this.number}.ckpt"
        path = os.path.join(trainer.default_root_dir, f"{shockwave.job()}{suffix}")
        if os.path.exists(path):
            options["ckpt_path"] = path
        first = trainer.current_epoch
        callback = Shockwave(path, this.epochs_before - first)
        trainer.callbacks.append(callback)
        try:
            trainer.fit(model, *args, **options)
        finally:
            callback.unwrap()
            trainer.callbacks.remove(callback)
        this.epochs = trainer.current_epoch - first
