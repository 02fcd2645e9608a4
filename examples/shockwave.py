"""Report a job's epochs to the planner, and hear its signal to stop. It needs only Python.

Copy this file beside your own. Where there is no planner, reports go nowhere. train.py is a whole
job that uses it; shockwave_lightning.py and shockwave_transformers.py need only one line of yours.
"""

import contextlib
import os
import signal
import threading
import time
from typing import Optional

STOPPED = 75  # The exit status after a stop. Not 0, in case someone else sent the signal.

signalled = threading.Event()


def listen() -> None:
    """From now on SIGTERM and SIGUSR1 only set `signalled`. Then save, and exit with STOPPED."""
    for number in signal.SIGTERM, signal.SIGUSR1:
        signal.signal(number, lambda number, frame: signalled.set())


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
