"""Makes a Hugging Face Trainer report its epochs, and checkpoint on the planner's signal.

Copy this file and shockwave.py beside your own, and in place of trainer.train() write

    shockwave_transformers.train(trainer)

A resumed run has the samples and the weights of one that was never stopped. For that this file
reaches into the Trainer, as it is in Transformers 5.17.
"""

# mypy: allow-subclassing-any, allow-untyped-calls

import math
import os
import pathlib
import sys
from typing import Any, Optional

import torch
import torch.distributed as dist
from transformers import TrainerCallback, TrainerState
from transformers.trainer_utils import TrainOutput

import shockwave

used: set[str] = set()  # the folders of finished trainings, outside a job


def own_file(folder: pathlib.Path, args: Any) -> pathlib.Path:
    return folder / f"shockwave_{args.process_index}.pth"


def save(state: dict[str, Any], path: pathlib.Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    torch.save(state, f"{path}.new")
    os.replace(f"{path}.new", path)


def generators_of(trainer: Any) -> shockwave.Generators:
    return shockwave.generators_in(
        [trainer.train_dataset, trainer.eval_dataset, trainer.data_collator])


def inner(loader: Any) -> Any:
    """PyTorch's loader inside Accelerate's."""
    return getattr(loader, "base_dataloader", loader)


def present_state(trainer: Any) -> dict[str, Any]:
    """The random numbers of this process, and of the persistent workers that evaluate."""
    loaders = getattr(trainer, "_eval_dataloaders", {})
    return {"now": shockwave.random_state(generators_of(trainer)),
            "evaluating": {key: shockwave.worker_states(inner(x)) for key, x in loaders.items()}}


def restore(trainer: Any, loaded: dict[str, Any]) -> None:
    for key, states in loaded["evaluating"].items():
        if states and trainer.eval_dataset is not None:
            loader = trainer.get_eval_dataloader(
                key if isinstance(trainer.eval_dataset, dict) else None)
            shockwave.restore_workers(inner(loader), states)
    shockwave.set_random_state(loaded["now"], generators_of(trainer))


class Shockwave(TrainerCallback):
    """Stops before a step, when all that follows the last one, such as an evaluation, is done."""

    def __init__(self, trainer: Any, epochs_before: int, loaded: Optional[dict[str, Any]]) -> None:
        self.trainer, self.epochs_before, self.loaded = trainer, epochs_before, loaded
        self.get_batch_samples = trainer.get_batch_samples
        self.epoch: Optional[shockwave.Epoch] = None
        self.draws: dict[int, Any] = {}  # the random state at the epoch's first and last fetch
        self.workers: list[Any] = []  # that of the persistent workers before the first
        self.after_resuming: Any = None  # the random state after the first fetch of this run
        self.batches = 0  # taken in this epoch
        self.iterator: Any = None  # stands in for the Trainer's in an epoch that was resumed
        self.saved = False

    def on_train_begin(self, args: Any, state: Any, control: Any, **more: Any) -> None:
        self.loader = more["train_dataloader"]
        self.generators = generators_of(self.trainer)
        shockwave.listen()

    def next_batches(self, iterator: Any, count: int, device: Any) -> Any:
        loaded, self.loaded = self.loaded, None
        if loaded is not None:
            self.resume(loaded)
        if self.must_stop():
            if not self.saved:
                self.trainer._save_checkpoint(self.trainer.model_wrapped, None)
                self.on_save(self.trainer.args, self.trainer.state, None)
            self.trainer.accelerator.wait_for_everyone()
            sys.exit(shockwave.STOPPED)
        if self.batches == 0:
            self.workers = shockwave.worker_states(inner(self.loader))
        self.draws = shockwave.note_fetch(self.draws, self.batches, self.generators)
        samples = self.get_batch_samples(self.iterator or iterator, count, device)
        self.batches += len(samples[0])
        self.saved = False
        if loaded is not None:
            self.after_resuming = shockwave.random_state({})
        return samples

    def must_stop(self) -> bool:
        """The ranks get the signal at different moments, and must stop after the same step."""
        votes = torch.tensor([float(shockwave.signalled.is_set())])
        if self.trainer.args.world_size > 1:
            votes = votes.to(self.trainer.args.device)
            dist.all_reduce(votes)
        return bool(votes.item())

    def resume(self, loaded: dict[str, Any]) -> None:
        epoch, part = divmod(self.trainer.state.epoch or 0, 1)
        self.workers = loaded["workers"]
        shockwave.restore_workers(inner(self.loader), self.workers)
        self.loader.set_epoch(int(epoch))
        if part > 0 and not self.trainer.args.ignore_data_skip:
            self.batches, self.draws = loaded["batches"], loaded["draws"]
            self.iterator = iter(self.loader)
            shockwave.fetch_again(self.iterator, self.batches, self.draws, self.generators)
        restore(self.trainer, loaded)
        self.saved = True

    def on_step_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if self.after_resuming is not None:  # The Trainer has just set it back by one batch.
            shockwave.set_random_state(self.after_resuming, {})
            self.after_resuming = None
        if self.epoch is None and state.is_world_process_zero:
            whole, done = divmod(state.epoch or 0, 1)
            size = args.train_batch_size * args.gradient_accumulation_steps * args.world_size
            self.epoch = shockwave.Epoch(self.epochs_before + int(whole) + 1, size, done)

    def on_evaluate(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self.saved = False

    def on_save(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        folder = pathlib.Path(args.output_dir, f"checkpoint-{state.global_step}")
        within_epoch = (state.epoch or 0) % 1 > 0
        workers = self.workers if within_epoch else shockwave.worker_states(inner(self.loader))
        save({**present_state(self.trainer), "draws": self.draws, "batches": self.batches,
              "workers": workers}, own_file(folder, args))
        self.saved = True

    def on_epoch_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if self.epoch is not None:
            self.epoch.end()
        self.epoch, self.iterator, self.batches = None, None, 0


def resume_or_start(trainer: Any, epochs_before: int, options: dict[str, Any]) -> Any:
    # The Trainer writes this file last, so a checkpoint that was cut short lacks it.
    saved = pathlib.Path(trainer.args.output_dir).glob("checkpoint-*[0-9]/trainer_state.json")
    last = max(saved, key=lambda path: int(path.parent.name.split("-")[-1]), default=None)
    loaded = None
    if last is not None:
        options["resume_from_checkpoint"] = str(last.parent)
        trainer.args.restore_callback_states_from_checkpoint = True
        if own_file(last.parent, trainer.args).exists():
            loaded = torch.load(own_file(last.parent, trainer.args))
    callback = Shockwave(trainer, epochs_before, loaded)
    trainer.add_callback(callback)
    trainer.get_batch_samples = callback.next_batches
    try:
        return trainer.train(**options)
    finally:
        trainer.get_batch_samples = callback.get_batch_samples
        trainer.remove_callback(callback)


def train_once(trainer: Any, epochs_before: int, options: dict[str, Any]) -> Any:
    """Keeps the final model, so that a job which is stopped later on does not train it again."""
    folder = pathlib.Path(trainer.args.output_dir, f"finished-{shockwave.job()}")
    if (folder / "trainer_state.json").exists():
        trainer._load_from_checkpoint(str(folder))
        trainer.state = TrainerState.load_from_json(str(folder / "trainer_state.json"))
        own = own_file(folder, trainer.args)
        loaded = torch.load(own if own.exists() else folder / "shockwave_0.pth")
        restore(trainer, loaded)
        return TrainOutput(*loaded["output"])
    output = resume_or_start(trainer, epochs_before, options)
    trainer.save_model(str(folder), _internal_call=True)
    save({**present_state(trainer), "output": tuple(output)}, own_file(folder, trainer.args))
    trainer.accelerator.wait_for_everyone()
    if trainer.args.should_save:
        trainer.state.save_to_json(str(folder / "new.json"))
        os.replace(folder / "new.json", folder / "trainer_state.json")
    return output


def train(trainer: Any, name: Optional[str] = None, **options: Any) -> Any:
    """As trainer.train. A job resumes from the last checkpoint in output_dir; give each its own.

    Its second training there uses output_dir/2, and so on. shockwave.Fit tells them apart, or
    `name` does.
    """
    args, folder = trainer.args, trainer.args.output_dir
    if not shockwave.job():  # A folder's checkpoints are those of its first training.
        path = os.path.abspath(folder)
        output = trainer.train(**options) if path in used else resume_or_start(trainer, 0, options)
        used.add(path)
        return output
    settings = {key: getattr(args, key) for key in ("learning_rate", "weight_decay", "max_steps",
                "num_train_epochs", "per_device_train_batch_size", "seed")}
    with shockwave.Fit(folder, name, settings) as this:
        if this.number > 1:
            args.output_dir = os.path.join(folder, str(this.number))
        try:
            output = train_once(trainer, this.epochs_before, options)
        finally:
            args.output_dir = folder
        this.epochs = math.ceil(trainer.state.epoch or 0)
    return output
