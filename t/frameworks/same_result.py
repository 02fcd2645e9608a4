"""usage: same_result.py FRAMEWORK [VARIANT ...]. Compares stopped runs with the framework's own.

Two folds are trained on shuffled samples that all differ, with noise in the loader, dropout and a
scheduler that follows the validation. The job is stopped after every third of the five steps that
an epoch has, and the plain variant also after every step. A variant is words joined by `+`.
"""

import importlib
import itertools
import logging
import os
import random
import signal
import sys
import tempfile
import warnings

import numpy
import torch

import shockwave

warnings.simplefilter("ignore")
logging.disable(logging.WARNING)
variant = []
seen = []  # the batches of training and of validation
iterators = []  # that have workers
every = 0


def steps():
    return sum(training for training, _ in seen)


class Samples(torch.utils.data.Dataset):
    def __init__(self, fold, count):
        self.fold, self.count = fold, count
        self.own = [random.Random(1), numpy.random.RandomState(2), numpy.random.default_rng(3)]

    def __len__(self):
        return self.count

    def __getitem__(self, i):
        noise = torch.rand(1).item() + random.random() + numpy.random.rand()
        noise += sum(generator.random() for generator in self.own)
        noise += getattr(torch.utils.data.get_worker_info(), "seed", 0) % 100 / 100
        return {"x": torch.tensor([self.fold + i / 10, noise]), "labels": torch.tensor([i % 3.0])}


class Stream(torch.utils.data.IterableDataset):
    def __init__(self, fold):
        self.samples = Samples(fold, 10)

    def __iter__(self):
        return (self.samples[i] for i in torch.randperm(10).tolist())


class Net(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = torch.nn.Sequential(
            torch.nn.Linear(2, 8), torch.nn.Dropout(0.5), torch.nn.Linear(8, 1))

    def forward(self, x, labels):
        seen.append((self.training, x.tolist()))
        if self.training:
            if every and steps() % every == 0:
                os.kill(os.getpid(), signal.SIGTERM)
        return {"loss": (self.layers(x) - labels).square().mean()}


def workers():
    return 2 if "persistent" in variant else int("workers" in variant)


def options_of(table):
    return {key: value for word in variant for key, value in table.get(word, {}).items()}


def lightning_fold(fold):
    import lightning
    import shockwave_lightning

    class Model(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.net = Net()

        def on_train_epoch_start(self):
            self.weight = 1 + self.current_epoch
            self.net.layers[0].bias.data *= 0.9

        def training_step(self, batch):
            loss = self.net(**batch)["loss"] * self.weight
            self.log("train", loss, on_step=False, on_epoch=True, batch_size=2)
            return loss

        def validation_step(self, batch):
            self.log("loss", self.net(**batch)["loss"], batch_size=2)
            if self.trainer.sanity_checking:  # It is repeated after a stop before the first step.
                seen.pop()

        def configure_optimizers(self):
            optimizer = torch.optim.Adam(self.parameters(), lr=0.05)
            # With this threshold no epoch after the first counts as better.
            plateau = torch.optim.lr_scheduler.ReduceLROnPlateau(optimizer, patience=0, threshold=1)
            return [optimizer], [{"scheduler": plateau, "monitor": "loss"},
                                 torch.optim.lr_scheduler.StepLR(optimizer, 1, 0.5)]

    def loader(data, **options):
        return torch.utils.data.DataLoader(
            data, 2, num_workers=workers(), persistent_workers="persistent" in variant, **options)

    options = options_of({
        "accumulate": {"accumulate_grad_batches": 2, "val_check_interval": 2},
        "early": {"callbacks": [lightning.pytorch.callbacks.EarlyStopping("loss", 100, 1)]},
        "steps": {"max_steps": 7},
        "short": {"limit_train_batches": 3},
    })
    trainer = lightning.Trainer(max_epochs=3, accelerator="cpu", logger=False,
                                enable_progress_bar=False, enable_model_summary=False, **options)
    generator = torch.Generator().manual_seed(fold) if "generator" in variant else None
    data = loader(Stream(fold)) if "stream" in variant else loader(
        Samples(fold, 10), shuffle=True, generator=generator)
    model, validation = Model(), loader(Samples(fold, 2))
    shockwave_lightning.fit(trainer, model, data, validation)
    if "again" in variant:
        trainer.fit_loop.max_epochs = 4
        shockwave_lightning.fit(trainer, model, data, validation)
    return model, round(trainer.callback_metrics["train"].item(), 4)


def transformers_fold(fold):
    import transformers
    import shockwave_transformers

    options = options_of({
        "accumulate": {"gradient_accumulation_steps": 2, "save_strategy": "steps", "save_steps": 2},
        "early": {"save_strategy": "epoch", "load_best_model_at_end": True, "save_total_limit": 1},
        "steps": {"max_steps": 7},
    })
    args = transformers.TrainingArguments(**{
        "output_dir": "out", "num_train_epochs": 3, "use_cpu": True, "save_strategy": "no",
        "eval_strategy": "epoch", "per_device_train_batch_size": 2, "learning_rate": 0.05,
        "dataloader_num_workers": workers(), "report_to": [],
        "dataloader_persistent_workers": "persistent" in variant, **options})
    callbacks = [transformers.EarlyStoppingCallback(1, 100)] if "early" in variant else []
    trainer = transformers.Trainer(Net(), args, train_dataset=Samples(fold, 10),
                                   eval_dataset=Samples(fold, 2), callbacks=callbacks)
    trainer.remove_callback(transformers.ProgressCallback)
    trainer.remove_callback(transformers.PrinterCallback)
    train = shockwave_transformers.train if every else transformers.Trainer.train
    output = train(trainer)
    if "again" in variant:
        output = train(trainer)
    return trainer.model, output.global_step


def start_workers(loader, start=torch.utils.data.DataLoader._get_iterator):
    iterator = start(loader)
    if loader.num_workers > 0:
        iterators.append(iterator)
    return iterator


def job(fold):
    """Runs the two folds again and again, until they end."""
    seen.clear()
    for run in range(100):
        os.environ["SW_LEASE"] = str(run)
        shockwave.signalled.clear()
        for seed in random.seed, numpy.random.seed, torch.manual_seed:
            seed(1)
        try:
            results = [fold(0), fold(1)]
            return run, list(seen), [([p.tolist() for p in m.parameters()], x) for m, x in results]
        except SystemExit as stop:
            assert stop.code == shockwave.STOPPED
        finally:  # As the end of a process would. Left to the collector, each worker takes 5 s.
            while iterators:
                iterators.pop()._shutdown_workers()
    raise AssertionError("it makes no progress")


torch.utils.data.DataLoader._get_iterator = start_workers
importlib.import_module("shockwave_" + sys.argv[1])  # Importing draws random numbers.
fold = {"lightning": lightning_fold, "transformers": transformers_fold}[sys.argv[1]]
for variant in (words.split("+") for words in sys.argv[2:]):
    for every in (0, 1, 3) if "plain" in variant else (0, 3):
        os.chdir(tempfile.mkdtemp(dir="."))
        os.environ.update(SW_JOB="job" if every else "", SW_EVENTS="events")
        stops, samples, results = job(fold)
        if every == 0:
            expected = samples, results
            assert steps() >= 14 and results[0] != results[1]
        else:
            assert stops >= steps() // every // 2, f"{variant}: only {stops} stops"
            for i, pair in enumerate(itertools.zip_longest(samples, expected[0])):
                assert pair[0] == pair[1], f"{variant}, every {every}: batch {i}: {pair}"
            assert results == expected[1], f"{variant}, every {every}: other weights or metrics"
            ended = [int(line.split("\t")[0]) for line in open("events") if line.split("\t")[2]]
            assert ended == list(range(1, len(ended) + 1)) and len(ended) >= 4, ended
        os.chdir("..")
