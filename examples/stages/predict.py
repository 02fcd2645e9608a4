#!/usr/bin/env python3
"""A predictor: every epoch to come will take as long as the last one did.

Reads the epoch log on standard input, and the other tables from SW_SNAPSHOT. See sw-stages(7).
"""

import os
import sys
from collections.abc import Iterable

Row = dict[str, str]


def rows(lines: Iterable[str]) -> list[Row]:
    header, *body = (line.rstrip("\n").split("\t") for line in lines if not line.startswith("#"))
    return [dict(zip(header, cells)) for cells in body]


def table(name: str) -> list[Row]:
    with open(os.path.join(os.environ["SW_SNAPSHOT"], name + ".tsv"), encoding="utf-8") as file:
        return rows(file)


def service(lease: Row, now: float) -> float:
    this_run = now - float(lease["since"]) if lease["since"] else 0
    return float(lease["served_s"]) + max(this_run, 0)


def main() -> None:
    settings = {row["key"]: row["value"] for row in table("settings")}
    served = {row["job"]: service(row, float(settings["now"])) for row in table("leases")}
    last_epoch = {row["job"]: row for row in rows(sys.stdin) if row["seconds"]}

    print("job\tattained_s\tremaining_s")
    for job in table("jobs"):
        attained = served.get(job["job"], 0)
        last = last_epoch.get(job["job"])
        if job["outcome"] or job["finish"]:
            remaining = 0.0
        elif last and job["epochs"]:
            remaining = max(float(job["epochs"]) - int(last["epoch"]), 1) * float(last["seconds"])
        else:
            remaining = max(attained, float(settings["guess"]))
        print(f"{job['job']}\t{attained:.3f}\t{remaining:.3f}")


if __name__ == "__main__":
    main()
