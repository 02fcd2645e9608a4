#!/usr/bin/env python3
"""A driver that searches for a learning rate: it submits jobs, waits for them and reads results.

    export SW_DIR=/srv/shockwave
    sweep.py --trials 20 --at-once 4 -- python3 train.py --lr {lr}

The command prints its loss as the last word of its output. Each new trial is drawn near the best so
far; put a better search, such as Optuna's ask and tell, in suggest(). The driver prints a table of
the trials, best first. For a fixed grid, sw-submit --each is enough.
"""

import argparse
import contextlib
import csv
import math
import os
import random
import subprocess
import sys
import time
from dataclasses import dataclass


@dataclass
class Trial:
    job: str
    lr: float
    exit_status: str = ""  # empty if it never ran
    loss: float = math.inf


def call(*words: str, check: bool = True) -> str:
    return subprocess.run(words, check=check, stdout=subprocess.PIPE, text=True,
                          errors="replace").stdout


def suggest(ended: list[Trial]) -> float:
    good = [trial for trial in ended if math.isfinite(trial.loss)]
    if not good:
        return 10 ** random.uniform(-5, -1)
    return min(good, key=lambda trial: trial.loss).lr * 10 ** random.gauss(0, 0.5)


def submit(command: list[str], lr: float) -> Trial:
    words = [word.replace("{lr}", repr(lr)) for word in command]
    return Trial(call("sw-submit", "--name", "trial", "--", *words).strip(), lr)


def wait_for_any(jobs: list[str]) -> list[str]:
    """The exit status is also 1 if a job has failed, so only a lack of names is an error."""
    names = call("sw-job", "wait", "--any", *jobs, check=False).split()
    if not names:
        sys.exit("sweep.py: cannot wait for the jobs")
    return names


def exit_status(job: str) -> str:
    """From the archive, which has a job's row from the first round after its end."""
    while True:
        with contextlib.suppress(FileNotFoundError), open(
                os.path.join(os.environ["SW_DIR"], "archive.tsv"), errors="replace") as f:
            whole_lines = (line for line in f if line.endswith("\n"))
            for row in csv.DictReader(whole_lines, delimiter="\t", quoting=csv.QUOTE_NONE):
                if row["job"] == job:
                    return row["exit_status"]
        time.sleep(0.2)


def read_result(trial: Trial) -> None:
    trial.exit_status = exit_status(trial.job)
    if trial.exit_status == "0":
        try:
            loss = float(call("sw-job", "log", "--bare", trial.job).split()[-1])
            trial.loss = math.inf if math.isnan(loss) else loss
        except (IndexError, ValueError):
            print(f"sweep.py: {trial.job} printed no loss", file=sys.stderr)


def main() -> int:
    parser = argparse.ArgumentParser(description="Search for the learning rate of least loss.")
    parser.add_argument("--trials", type=int, default=20)
    parser.add_argument("--at-once", type=int, default=4)
    parser.add_argument("command", nargs="+", help="with {lr} for the learning rate")
    args = parser.parse_args()

    queued: dict[str, Trial] = {}
    ended: list[Trial] = []
    try:
        while len(ended) < args.trials:
            while len(queued) < max(1, min(args.at_once, args.trials - len(ended))):
                trial = submit(args.command, suggest(ended))
                queued[trial.job] = trial
            for job in wait_for_any(list(queued)):
                ended.append(queued.pop(job))
                read_result(ended[-1])
    finally:
        if queued:
            call("sw-job", "cancel", *queued, check=False)

    print("job\tlr\texit_status\tloss")
    for trial in sorted(ended, key=lambda trial: trial.loss):
        loss = trial.loss if math.isfinite(trial.loss) else ""
        print(trial.job, trial.lr, trial.exit_status, loss, sep="\t")
    return 0 if any(math.isfinite(trial.loss) for trial in ended) else 1


if __name__ == "__main__":
    sys.exit(main())
