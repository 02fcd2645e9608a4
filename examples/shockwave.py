"""Report a job's epochs to the planner, and hear its signal to stop. It needs only Python.

Copy this file beside your own. Where there is no planner, reports go nowhere. train.py is a whole
job that uses it; shockwave_lightning.py and shockwave_transformers.py need only one line of yours.
"""

import atexit
import contextlib
import functools
import hashlib
import json
import multiprocessing
import os
import pickle
import queue
import random
import signal
import sys
import threading
import time
import types
import uuid
from multiprocessing import resource_tracker
from multiprocessing.connection import wait
from typing import Any, Iterator, Optional, Sequence

STOPPED = 75  # The exit status after a stop. Not 0, in case someone else sent the signal.
SIGNALS = signal.SIGTERM, signal.SIGUSR1

signalled = threading.Event()


def listen() -> None:
    """From now on SIGTERM and SIGUSR1 only set `signalled`. Then save, and exit with STOPPED."""
    for number in SIGNALS:
        signal.signal(number, lambda number, frame: signalled.set())
    if "torch" in sys.modules:
        spare_workers()


@functools.cache
def spare_workers() -> None:
    """Slurm signals every process, and a trainer whose loader loses a worker cannot save.

    So there, workers are started with the signals blocked. They still end with their loader.
    """
    if "SLURM_JOB_ID" not in os.environ:
        return
    loader_class = sys.modules["torch"].utils.data.DataLoader
    start = loader_class._get_iterator

    def start_spared(loader: Any) -> Any:
        context = loader.multiprocessing_context or multiprocessing
        if loader.num_workers > 0 and context.get_start_method() == "forkserver":
            loader.multiprocessing_context = "spawn"  # A server would pass the mask on to others.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, SIGNALS)
        try:
            iterator = start(loader)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        for worker in getattr(iterator, "_workers", ()):
            worker._popen.terminate = worker._popen.kill  # Python's exit calls it, and waits
        return iterator

    resource_tracker.ensure_running()  # Started later, it would unblock them.
    loader_class._get_iterator = start_spared
    atexit.register(signal.signal, signal.SIGCHLD, signal.SIG_DFL)  # or PyTorch reports the kills


def report(epoch: int, batch: int, seconds: Optional[float] = None) -> None:
    """Tell that an epoch is over, or with no seconds that it begins. The first is 1.

    Call it on one rank only. Training goes on whatever comes of it.
    """
    with contextlib.suppress(KeyError, OSError), open(os.environ["SW_EVENTS"], "a") as f:
        f.write(f"{epoch}\t{batch}\t{'' if seconds is None else seconds}\t{time.time()}\n")


class Epoch:
    """Reports that an epoch begins, or is resumed with the fraction `done` behind it."""

    def __init__(self, number: int, batch: int, done: float = 0) -> None:
        self.number, self.batch, self.done = number, batch, done
        self.began = time.monotonic()
        report(number, batch)

    def end(self) -> None:
        """Reports the time of the whole epoch, at the pace of the part that ran here."""
        report(self.number, self.batch, (time.monotonic() - self.began) / (1 - self.done))


def job() -> Optional[str]:
    """The job's name, which is the same in each of its runs."""
    return os.environ.get("SW_JOB") or os.environ.get("SLURM_JOB_ID")


class Fit:
    """Numbers the trainings of a job, such as its folds, alike in each run. Use it in `with`.

    A training is known by its name, and by how many of that name have ended before it in this run.
    By default the name stands for the command line and the plain values among `settings`. The file
    JOB.fits in the folder notes each beginning and end, since a job may be several programs.
    """

    process = uuid.uuid4().hex  # stands for the run if the planner names none
    failed: list[str] = []  # trainings that raised an exception in this process

    def __init__(self, folder: str, name: Optional[str], settings: dict[str, Any]) -> None:
        if name is None:
            # The ranks that Lightning starts have the script's full path, and options for Hydra.
            words = [word for word in sys.argv[1:] if not word.startswith("hydra.")]
            plain = [(k, v) for k, v in settings.items() if isinstance(v, (int, float, str))]
            name = repr((os.path.basename(sys.argv[0]), words, sorted(plain)))
        self.name = hashlib.sha256(name.encode()).hexdigest()[:16]
        self.path = os.path.join(folder, f"{job()}.fits")
        self.epochs = 0  # for the caller to set at the end

        env = os.environ
        run = env.get("SLURM_RESTART_COUNT", "0") if "SLURM_JOB_ID" in env else Fit.process
        rank = env.get("RANK") or env.get("LOCAL_RANK") or env.get("SLURM_PROCID") or "0"
        self.run = f"{env.get('SW_LEASE', run)}/{rank}"

        os.makedirs(folder, exist_ok=True)
        ended = [line for line in self.lines() if line[0] == self.run]
        earlier = [line[1] for line in ended].count(self.name) + Fit.failed.count(self.name)
        key = ["began", self.name, str(earlier)]
        self.add(*key)
        began = dict.fromkeys(tuple(line) for line in self.lines() if line[0] == "began")
        self.number = list(began).index(tuple(key)) + 1
        self.epochs_before = sum(int(line[2]) for line in ended)

    def add(self, *cells: str) -> None:
        with open(self.path, "a") as f:
            f.write("\t".join(cells) + "\n")

    def lines(self) -> Iterator[list[str]]:
        with contextlib.suppress(FileNotFoundError), open(self.path) as f:
            yield from (line.split() for line in f if len(line.split()) == 3)

    def __enter__(self) -> "Fit":
        return self

    def __exit__(self, kind: Any, *_: Any) -> None:
        if kind is None:
            self.add(self.run, self.name, str(self.epochs))
        elif issubclass(kind, SystemExit):
            Fit.process = uuid.uuid4().hex
        else:
            Fit.failed.append(self.name)


Generators = dict[str, Any]


def generators_in(root: Any) -> Generators:
    """The random generators among an object's attributes and theirs, by the path to each."""
    numpy, torch = sys.modules["numpy"], sys.modules["torch"]
    kinds = random.Random, numpy.random.RandomState, numpy.random.Generator, torch.Generator
    found, seen, todo = {}, set(), [("", root)]
    for path, value in todo:
        if id(value) in seen or issubclass(type(value), (type, types.ModuleType)):
            continue
        seen.add(id(value))
        if type(value) in kinds:
            found[path] = value
        elif type(value) in (list, tuple, dict):
            if len(value) <= 100:  # A longer one holds samples.
                items = value.items() if isinstance(value, dict) else enumerate(value)
                todo += [(f"{path}[{key}]", item) for key, item in items]
        else:
            with contextlib.suppress(TypeError, ReferenceError):
                todo += [(f"{path}.{name}", item) for name, item in vars(value).items()]
    return found


def state_of(generator: Any) -> Any:
    """In a form that torch.load accepts."""
    if isinstance(generator, random.Random):
        return generator.getstate()
    if isinstance(generator, sys.modules["torch"].Generator):
        return generator.get_state()
    new = isinstance(generator, sys.modules["numpy"].random.Generator)
    state = generator.bit_generator.state if new else generator.get_state(legacy=False)
    return json.dumps(state, default=lambda array: array.tolist())


def set_state(generator: Any, state: Any) -> None:
    if isinstance(generator, random.Random):
        generator.setstate(state)
    elif isinstance(generator, sys.modules["numpy"].random.Generator):
        generator.bit_generator.state = json.loads(state)
    else:
        generator.set_state(json.loads(state) if isinstance(state, str) else state)


def random_state(generators: Generators) -> Any:
    """The state of Python's, NumPy's and PyTorch's random numbers, and of these generators."""
    numpy, torch = sys.modules["numpy"], sys.modules["torch"]
    gpu = torch.cuda.get_rng_state() if torch.cuda.is_initialized() else None
    return (random.getstate(), state_of(numpy.random), torch.get_rng_state(), gpu,
            {path: state_of(generator) for path, generator in generators.items()})


def set_random_state(state: Any, generators: Generators) -> None:
    numpy, torch = sys.modules["numpy"], sys.modules["torch"]
    of_python, of_numpy, of_torch, gpu, others = state
    for path in generators.keys() & others.keys():
        set_state(generators[path], others[path])
    random.setstate(of_python)
    set_state(numpy.random, of_numpy)
    torch.set_rng_state(of_torch)
    if gpu is not None:
        torch.cuda.set_rng_state(gpu)


class WorkerCall:
    """Has a loader's worker call `exchange`, after the batches that it has been asked for.

    PyTorch has no message for that. But the worker unpickles whatever is in its queue, and goes on
    waiting if that raises Empty.
    """

    def __init__(self, pipe: Any, state: Any) -> None:
        self.arguments = pipe, pickle.dumps(state)

    def __reduce__(self) -> Any:
        return WorkerCall.exchange, self.arguments

    @staticmethod
    def exchange(pipe: Any, pickled: bytes) -> None:
        """Sets the worker's seed and random state, if some are given, and answers with them."""
        info = sys.modules["torch"].utils.data.get_worker_info()
        generators, given = generators_in(info.dataset), pickle.loads(pickled)
        if given is not None:
            object.__setattr__(info, "seed", given[0])
            set_random_state(given[1], generators)
        with pipe:
            pipe.send_bytes(pickle.dumps((info.seed, random_state(generators))))
        raise queue.Empty


def worker_states(loader: Any, given: Sequence[Any] = ()) -> list[Any]:
    """The random states of a loader's persistent workers, which carry them from epoch to epoch."""
    iterator: Any = getattr(loader, "_iterator", None)
    states = []
    for i, tasks in enumerate(getattr(iterator, "_index_queues", ())):
        answer, pipe = multiprocessing.Pipe(duplex=False)
        with answer, pipe:
            tasks.put(WorkerCall(pipe, given[i] if i < len(given) else None))
            if answer not in wait([answer, iterator._workers[i].sentinel]):
                raise RuntimeError(f"worker {i} of a DataLoader has died")
            states.append(pickle.loads(answer.recv_bytes()))
    return states


def restore_workers(loader: Any, states: Sequence[Any]) -> None:
    """Starts the workers that were there. That draws random numbers, so set those afterwards."""
    if states:
        iter(loader)
        worker_states(loader, states)


def note_fetch(draws: dict[int, Any], index: int, generators: Generators) -> dict[int, Any]:
    """Call it before a batch is fetched. It keeps the random state at the first and the latest."""
    return {0: draws.get(0), index: random_state(generators)}


def fetch_again(iterator: Any, count: int, draws: dict[int, Any], generators: Generators) -> None:
    """Passes over batches. The epoch's first fetch shuffles, and the latest may read ahead."""
    for index in range(count):
        if index in draws:
            set_random_state(draws[index], generators)
        next(iterator)
