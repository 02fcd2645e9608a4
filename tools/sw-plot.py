#!/usr/bin/env python3
"""Draw the planner's tables. See sw-plot(1)."""
from __future__ import annotations

import argparse
import glob
import gzip
import io
import math
import os
import re
import subprocess
import sys
import textwrap
import warnings
import zlib
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime
from itertools import accumulate
from typing import Any, Callable, Iterable, Sequence

SYSTEM_PYTHON = "/usr/bin/python3"
FORMATS = ("png", "svg", "pdf")
OURS, OTHERS, FAINT = "#0072b2", "#a6a6a6", "#e8e8e8"
COLOURS = ("#d55e00", "#009e73", "#cc79a7", "#e69f00", "#333333", "#8c6d31", "#7b52ab", "#9a9a9a",
           "#b5bd00", "#a50f15")  # for all but the planner, so no blue
DASHES = ("-", "--", ":", "-.")
PANELS = "makespan_s,avg_jct_s,worst_rho_share,unfair_share"
TITLES = {
    "makespan_s": "Makespan", "avg_jct_s": "Average completion time",
    "p99_jct_s": "Completion time, p99", "avg_wait_s": "Average wait",
    "median_wait_s": "Median wait", "p95_wait_s": "Wait, p95", "users_lose": "Users who lose",
    "max_wait_s": "Longest wait", "utilization": "Utilization",
    **{f"worst_rho_{kind}": f"Worst {kind} rho" for kind in ("static", "avg", "share")},
    **{f"unfair_{kind}": f"Unfairly treated, by {kind} rho" for kind in ("static", "avg", "share")},
}
OUR_RUNS = ("shockwave", "advisory")
COMPARED = {  # the runs of sw-compare, as a reader of the verdict knows them, with their bars
    "real": ("What happened", "#555555", ""), "slurm": ("Slurm, simulated", OTHERS, ""),
    "advisory": ("Queue reordered", OURS, ""), "shockwave-25%": ("and 25% preemptible", OURS, "//"),
    "shockwave-100%": ("and all preemptible", OURS, "xxxx"),
}
DURATIONS = {0: "0", 10: "10 s", 60: "1 min", 600: "10 min", 3600: "1 h", 21600: "6 h",
             86400: "1 day", 604800: "1 week", 5184000: "60 days", 31536000: "1 year"}
LOG_SPAN = 30  # an axis is logarithmic if its largest value is so many times its least above 0
MAX_LABELS = 64  # on one axis; more would overlap


class Failure(Exception):
    """Bad input, or a picture that cannot be written."""


@dataclass
class Row:
    where: str
    cells: dict[str, str]

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")

    def number(self, column: str) -> float:
        """The cell's value, or NaN if it is empty."""
        if self[column] == "":
            return math.nan
        if not is_number(self[column]):
            raise Failure(f"{self.where}: {column}: {self[column]!r} is not a number")
        return float(self[column])

    def given(self, column: str) -> float:
        if self[column] == "":
            raise Failure(f"{self.where}: {column}: the cell is empty")
        return self.number(column)


def is_number(cell: str) -> bool:
    return bool(re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", cell)) \
        and math.isfinite(float(cell))


def split_lines(data: bytes) -> list[tuple[int, list[str]]]:
    """The header and the rows, each with its line's number."""
    text = data.decode("utf-8-sig", "replace")
    lines = [(n, line.rstrip("\r").split("\t")) for n, line in enumerate(text.split("\n"), 1)
             if line.strip()]
    while lines and lines[0][1][0].startswith("#"):
        del lines[0]
    return lines


def normalized(data: bytes) -> bytes:
    """Convert a table in another dialect, such as CSV, to ours with sw-import."""
    reader = os.path.join(os.path.dirname(os.path.realpath(sys.argv[0])), "sw-import")
    done = subprocess.run([reader, "--from", "table"], input=data, capture_output=True)
    return done.stdout if done.returncode == 0 else data


def name_of(path: str) -> str:
    return "stdin" if path == "-" else path


def load(path: str) -> bytes:
    try:
        with open(0 if path == "-" else path, "rb") as file:
            data = file.read()
        return gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data
    except (OSError, EOFError, zlib.error) as error:
        raise Failure(f"{name_of(path)}: {getattr(error, 'strerror', None) or error}") from error


def read_table(path: str, required: Sequence[str], source: str) -> list[Row]:
    name, data = name_of(path), load(path)
    lines = split_lines(data)
    if not lines:
        raise Failure(f"{name}: no header: the input is empty")
    if not set(required) <= set(lines[0][1]):
        lines = split_lines(normalized(data))
    first, header = lines[0]
    for column in required:
        if column not in header:
            raise Failure(f"{name}:{first}: no column {column!r}; this plot reads {source}")
    for n, cells in lines:
        if len(cells) != len(header):
            raise Failure(f"{name}:{n}: {len(cells)} cells, but the header has {len(header)}")
    return [Row(f"{name}:{n}", dict(zip(header, cells))) for n, cells in lines[1:]]


def read(args: argparse.Namespace, required: Sequence[str], source: str) -> list[Row]:
    rows = [row for path in args.tables or ["-"] for row in read_table(path, required, source)]
    if not rows:
        raise Failure("nothing to draw: the table has no rows")
    return rows


def label(text: str, most: int = 40) -> str:
    """Users' text, in a form that matplotlib draws as it is and that any format can hold."""
    text = "".join(c if c.isprintable() else "?" for c in text)
    return (text if len(text) <= most else text[:most - 1] + "\u2026").replace("$", r"\$")


def grouped(rows: Iterable[Row], key: Callable[[Row], str]) -> dict[str, list[Row]]:
    groups: dict[str, list[Row]] = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return groups


def run_of(row: Row) -> str:
    return row["run"] or row["level"] or os.path.basename(row.where.rsplit(":", 1)[0])


def series(row: Row) -> str:
    names = [row[c] for c in ("run", "user", "account", "model") if row[c]]
    return " / ".join(names + ["held out"] * (row["part"] == "rest"))


def line_styles(names: Iterable[str]) -> dict[str, dict[str, Any]]:
    """The planner's lines are bold and blue. The line of held-out jobs is its run's, dotted."""
    styles: dict[str, dict[str, Any]] = {}
    ours = others = 0
    for name in names:
        if name.removesuffix(" / held out") in styles:
            styles[name] = {**styles[name.removesuffix(" / held out")], "linestyle": ":"}
        elif name.startswith(OUR_RUNS):
            styles[name] = {"color": OURS, "linewidth": 2.2, "zorder": 3,
                            "linestyle": DASHES[ours % len(DASHES)]}
            ours += 1
        else:
            styles[name] = {"color": COLOURS[others % len(COLOURS)], "linewidth": 1.3,
                            "linestyle": DASHES[others // len(COLOURS) % len(DASHES)]}
            others += 1
    return styles


def add_legend(axes: Any, handles: Sequence[Any], names: Iterable[str], **where: Any) -> None:
    # A name goes in afterwards, because legend() drops those that begin with an underscore.
    legend = axes.legend(handles, ["-"] * len(handles), frameon=False, **where)
    for text, name in zip(legend.get_texts(), names):
        text.set_text(label(name))


def label_rows(axes: Any, names: Sequence[str]) -> None:
    step = math.ceil(len(names) / MAX_LABELS)
    axes.set_yticks(range(0, len(names), step), [label(name) for name in names[::step]])
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)


def time_unit(largest_s: float) -> tuple[float, str]:
    return (3600, "hours") if largest_s >= 7200 else (60, "minutes") if largest_s >= 300 \
        else (1, "seconds")


def duration(seconds: float) -> str:
    """Rounded as in the sentences of sw-compare."""
    for least_s, unit_s, word in (3 * 86400, 86400, "days"), (5400, 3600, "h"), (90, 60, "min"):
        if seconds >= least_s:
            count = seconds / unit_s
            return f"{round(10 * count) / 10 if count < 10 else round(count):g} {word}"
    return f"{seconds:.0f} s"


def spans_decades(values: Sequence[float]) -> bool:
    positive = [value for value in values if value > 0]
    return bool(positive) and max(positive) >= LOG_SPAN * min(positive) and min(values) >= 0


def log_scale(axes: Any, axis: str, values: Sequence[float], seconds: bool = False) -> None:
    """A 0 keeps a place at the end of the axis. Seconds are marked as minutes, hours and days."""
    least = 10 if seconds else 10 ** math.floor(math.log10(min(v for v in values if v > 0)))
    low, high = min(values) / 1.3, 1.3 * max(*values, least)
    if low < least and (seconds or low == 0):
        getattr(axes, f"set_{axis}scale")("symlog", linthresh=least, linscale=0.5)
        low = -least / 10
    else:
        getattr(axes, f"set_{axis}scale")("log")
        low = max(s for s in DURATIONS if s <= low) if seconds else low  # a mark below the least
    scale = getattr(axes, f"{axis}axis")
    scale.set_major_formatter("{x:g}")
    scale.set_minor_formatter("")
    marks = {s: text for s, text in DURATIONS.items() if low <= s <= high}
    if seconds:
        scale.set_ticks(list(marks), list(marks.values()))
        scale.set_ticks([], minor=True)
    getattr(axes, f"set_{axis}lim")(low, high)


def hide_scale(axes: Any) -> None:
    """For bars whose labels have units of their own."""
    axes.set_xticks([])
    axes.spines["bottom"].set_visible(False)


def unit_and_title(column: str, rows: Sequence[Row]) -> tuple[float, str]:
    """The divisor that gives a metric a readable unit, and a title with that unit."""
    title = label(TITLES.get(column, column))
    if column.endswith("_s"):
        unit, word = time_unit(max((r.number(column) for r in rows if r[column]), default=0))
        return unit, f"{title} ({word})"
    if column.startswith("unfair_") or column in ("gap", "utilization", "forecast_error"):
        return 0.01, f"{title} (%)"
    return 1, title


def panels(figure: Any, count: int, height: float) -> list[Any]:
    across = min(count, 2)
    down = math.ceil(count / across)
    figure.set_size_inches(5 * across + (across == 1) * 2, height * down)
    return [figure.add_subplot(down, across, i + 1) for i in range(count)]


def stretches(rounds: Iterable[int]) -> list[tuple[int, int]]:
    """The first round and the length of each unbroken stretch."""
    runs: list[tuple[int, int]] = []
    for t in sorted(rounds):
        if runs and sum(runs[-1]) == t:
            runs[-1] = (runs[-1][0], runs[-1][1] + 1)
        else:
            runs.append((t, 1))
    return runs


def width_of(job: Row) -> float:
    """The GPUs that the plan gives a job, or else those that it asks for."""
    return job.number("width") if job.number("width") > 0 else job.given("gpus")


def draw_prices(axes: Any, path: str, window: int) -> None:
    rows = read_table(path, ("round", "type", "price"), "the file of sw-solve --prices")
    types = grouped(rows, lambda row: row["type"])
    lines = []
    for members, style in zip(types.values(), line_styles(types).values()):
        points = sorted((row.given("round"), row.given("price")) for row in members)
        lines += axes.step(*zip(*points, (window, points[-1][1])), where="post", **style)
    axes.set_ylabel("Price of a GPU")
    axes.set_ylim(0, 1.15 * max((row.given("price") for row in rows), default=0) or 1)
    if any(types):
        add_legend(axes, lines, (name or "no type" for name in types), loc="upper left",
                   bbox_to_anchor=(1, 1))


def draw_matrix(figure: Any, args: argparse.Namespace) -> None:
    rows = read(args, ("job", "gpus", "r0"), "the output of sw-solve")
    window = next(t for t in range(len(rows[0].cells) + 1) if f"r{t}" not in rows[0].cells)
    rows = [r for r in rows if r["status"] in ("", "active") or r.number("r0") == 1]
    rows = [r for r in rows if r.number("gpus") != 0]
    rows.sort(key=lambda r: r.number("rank") if r["rank"] else math.inf)
    plans = [(r, stretches(t for t in range(window) if r.number(f"r{t}") == 1)) for r in rows]
    shown = [p for p in plans if p[1] or len(plans) <= MAX_LABELS]
    if not shown:
        raise Failure("nothing to draw: no job takes part in the plan")
    heights = [0.4 + 0.24 * min(len(shown), MAX_LABELS)] + [1.2] * bool(args.prices)
    figure.set_size_inches(8, 1 + sum(heights))
    column = figure.subplots(len(heights), sharex=True, squeeze=False,
                             gridspec_kw={"height_ratios": heights})[:, 0]
    axes, widest = column[0], max(width_of(job) for job, _ in shown)
    for y, (job, runs) in enumerate(shown):
        thick = 0.9 * max(width_of(job) / widest, 0.12)
        axes.broken_barh([(0, window)], (y - 0.45, 0.9), color=FAINT, linewidth=0)
        axes.broken_barh(runs, (y - thick / 2, thick), color=OURS, linewidth=0)
    label_rows(axes, [f"{job['job'][:32]} ({width_of(job):g})" for job, _ in shown])
    axes.set(xlim=(0, window), ylabel="Job (GPUs), by rank")
    axes.locator_params(axis="x", integer=True)
    if args.prices:
        draw_prices(column[1], args.prices, window)
        bids = axes.secondary_yaxis("right", ylabel="Its bid for a GPU")
        label_rows(bids, [f"{job.number('bid'):.3g}" if job["bid"] else "" for job, _ in shown])
        bids.spines["right"].set_visible(False)
    left_out = len(plans) - len(shown)
    column[-1].set_xlabel("Rounds from now; thicker bars are wider jobs" + (
        f"; {left_out} more jobs get none" if left_out else ""))


@dataclass
class Run:
    """A job on the same GPUs without a break, in rounds or in Unix time."""
    job: str
    place: str
    start: float
    end: float


def runs_of_schedule(args: argparse.Namespace) -> list[Run]:
    rows = read(args, ("round", "job", "place"), "the file of sw-sim --schedule")
    # Under --clock events a row has a time too, and holds until the next time or its round's end.
    round_s = min((row.number("time") / row.given("round") for row in rows
                   if row["time"] and row.given("round") > 0),
                  default=1 + max(row.number("time") if row["time"] else 0 for row in rows))
    starts = [row.number("time") / round_s if row["time"] else row.given("round") for row in rows]
    moments = sorted(set(starts))
    following = dict(zip(moments, [*moments[1:], math.inf]))
    runs: list[Run] = []
    latest: dict[str, Run] = {}
    for start, row in sorted(zip(starts, rows), key=lambda pair: pair[0]):
        run = latest.get(row["job"])
        if run is None or run.place != row["place"] or run.end < start - 1e-6:
            run = latest[row["job"]] = Run(row["job"], row["place"], start, start)
            runs.append(run)
        run.end = min(following[start], row.given("round") + 1)
    return runs


def runs_of_history(folder: str) -> tuple[list[Run], dict[str, str]]:
    """The runs that the leases of a state folder's records show, and each job's user."""
    runs: dict[tuple[str, float], Run] = {}  # by job and number of the start
    served_before: dict[tuple[str, float], float] = defaultdict(float)
    last_start: dict[str, float] = {}
    users: dict[str, str] = {}
    records = sorted(glob.glob(os.path.join(glob.escape(folder), "history", "[0-9]" * 10)))
    if not records:
        raise Failure(f"{folder}: it is no state folder, or it has had no round")
    earlier = 0.0  # the time of the record before
    for record in records:
        def table(name: str, *required: str) -> list[Row]:
            return read_table(os.path.join(record, name), required, "a state folder")

        now = next(r.given("value") for r in table("round.tsv", "key") if r["key"] == "time")
        leases = table("leases.tsv", "job", "state", "place", "since", "served_s", "starts")
        if any(lease["job"] not in users for lease in leases):
            users.update((r["job"], r["user"]) for r in table("jobs.tsv", "job"))
        finishes = {r["job"]: r.number("finish") for r in table("finished.tsv", "job")} \
            if os.path.exists(os.path.join(record, "finished.tsv")) else {}
        for lease in leases:
            job, starts, served_s = lease["job"], lease.given("starts"), lease.given("served_s")
            # served_s is that of the runs that are over, so it tells when the last of them ended.
            over = (job, starts - (lease["state"] != "suspended"))
            if lease["state"] == "suspended" and last_start.get(job) != starts and earlier > 0:
                start = finishes.get(job, math.nan) - (served_s - served_before[over])
                runs[over] = Run(job, lease["place"], start if start > earlier else earlier, now)
            if over in runs:
                runs[over].end = min(now, runs[over].start + served_s - served_before[over])
            served_before[job, over[1] + 1] = served_s
            if lease["since"] and lease["state"] != "suspended":
                runs[job, starts] = Run(job, lease["place"], lease.given("since"), now)
            last_start[job] = starts
        for job, finish in finishes.items():
            run = runs.get((job, last_start.get(job, 0)))
            if run is not None and run.end >= earlier:
                run.end = finish
        earlier = now
    return list(runs.values()), users


def name_order(name: str) -> list[tuple[int, str]]:
    return [(int(p), "") if p.isdecimal() else (-1, p) for p in re.split(r"(\d+)", name)]


def rows_of(held: Sequence[tuple[Run, list[str]]]) -> tuple[list[str], dict[int, list[int]]]:
    """The name of each row, and the rows of each run by its id. Runs that share a GPU get a lane
    each, and any other gets all of its GPU's lanes."""
    on: dict[str, list[Run]] = defaultdict(list)
    for run, gpus in sorted(held, key=lambda pair: pair[0].start):
        for gpu in gpus:
            on[gpu].append(run)
    names: list[str] = []
    rows: dict[int, list[int]] = defaultdict(list)
    for gpu in sorted(on, key=name_order):
        lanes: list[Run] = []  # the latest run in each
        lane_of, shares = {}, set()
        for run in on[gpu]:
            # Records put a handover only roughly in time, so a slight overlap is none.
            beside = [x for x in lanes if x.end - run.start > (x.end - x.start) / 10]
            shares |= {id(x) for x in (run, *beside) if beside}
            lane = next((i for i, x in enumerate(lanes) if x not in beside), len(lanes))
            lanes[lane:lane + 1] = [run]
            lane_of[id(run)] = lane
        for key, lane in lane_of.items():
            rows[key] += [len(names) + i for i in ([lane] if key in shares else range(len(lanes)))]
        names += [gpu] * len(lanes)
    return names, rows


def draw_runs(figure: Any, runs: Sequence[Run], colour_of: Callable[[str], Any]) -> Any:
    """A row for each GPU. A job whose width changes has an outline, and its width in its label."""
    from matplotlib.collections import PolyCollection

    held = [(run, run.place.split(",")) for run in runs if ":" in run.place]
    if not held:
        raise Failure("nothing to draw: no job has had a GPU")
    names, rows = rows_of(held)
    widths: dict[str, set[int]] = defaultdict(set)
    for run, gpus in held:
        widths[run.job].add(len(gpus))
    start, end = min(run.start for run, _ in held), max(run.end for run, _ in held)
    figure.set_size_inches(11, 1.3 + 0.2 * min(max(len(names), 8), MAX_LABELS))
    axes = figure.add_subplot()
    boxes = []
    for run, gpus in sorted(held, key=lambda pair: len(widths[pair[0].job]) > 1):
        resized = len(widths[run.job]) > 1
        texts = [f"{run.job} ({len(gpus)})", f"({len(gpus)})"] if resized else [run.job]
        room = 160 * (run.end - run.start) / (end - start or 1) * (len(names) <= MAX_LABELS)
        text = next((t for t in texts if len(t) + 1 < room), "")
        for top, tall in stretches(rows[id(run)]):
            corners = [(run.start, top - 0.5), (run.end, top - 0.5), (run.end, top + tall - 0.5),
                       (run.start, top + tall - 0.5)]
            boxes.append((corners, colour_of(run.job), "black" if resized else "white"))
            if text:
                axes.text((run.start + run.end) / 2, top + (tall - 1) / 2, label(text), size=7,
                          ha="center", va="center")
    shapes, faces, edges = zip(*boxes)
    axes.add_collection(PolyCollection(shapes, facecolors=faces, edgecolors=edges,
                                       linewidths=0.6 * (len(names) <= MAX_LABELS)))
    label_rows(axes, names)
    axes.set(xlim=(start, max(end, start + 1e-5)), ylabel="GPU")
    return axes


def draw_gantt(figure: Any, args: argparse.Namespace) -> None:
    from matplotlib import colormaps, dates, patches

    def colours(names: Iterable[str]) -> dict[str, Any]:
        """The ten light colours first, on which labels are easier to read."""
        return {name: colormaps["tab20"]((2 * i + (i % 20 < 10)) % 20)
                for i, name in enumerate(dict.fromkeys(names))}

    if len(args.tables) != 1 or not os.path.isdir(args.tables[0]):
        runs = runs_of_schedule(args)
        axes = draw_runs(figure, runs, colours(run.job for run in runs).__getitem__)
        axes.ticklabel_format(axis="x", style="plain", useOffset=False)
        axes.set_xlabel("Round")
        return
    runs, users = runs_of_history(args.tables[0])
    for run in runs:
        run.start, run.end = (dates.date2num(datetime.fromtimestamp(moment))
                              for moment in (run.start, run.end))
    by_user = colours(sorted(users.get(run.job, "") for run in runs))
    axes = draw_runs(figure, runs, lambda job: by_user[users.get(job, "")])
    axes.xaxis.set_major_locator(locator := dates.AutoDateLocator())
    axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))
    axes.set_xlabel("Local time")
    add_legend(axes, [patches.Patch(color=colour) for colour in by_user.values()][:20], by_user,
               loc="upper left", bbox_to_anchor=(1, 1))


def draw_compare(figure: Any, args: argparse.Namespace) -> None:
    columns = args.columns.split(",")
    rows = read(args, ("run", *columns), "the output of sw-report")
    height = 1 + 0.26 * min(len(rows), MAX_LABELS)
    for axes, column in zip(panels(figure, len(columns), height), columns):
        unit, title = unit_and_title(column, rows)
        values = [row.number(column) / unit for row in rows]
        bars = axes.barh(range(len(rows)), [0 if math.isnan(v) else v for v in values],
                         color=[OURS if r["run"].startswith(OUR_RUNS) else OTHERS for r in rows])
        if len(rows) <= MAX_LABELS:
            axes.bar_label(bars, ["" if math.isnan(v) else duration(v * unit) if "wait" in column
                                  else f"{v:.3g}" if abs(v) < 1000 else f"{v:,.0f}"
                                  for v in values], padding=3)
            if "wait" in column:
                hide_scale(axes)
                title = label(TITLES.get(column, column))
        label_rows(axes, [series(row) for row in rows])
        axes.margins(x=0.15)
        axes.set_title(title, loc="left")


def draw_distributions(axes: Any, rows: Iterable[Row], column: str) -> None:
    """For each run, the fraction of its jobs that have at most each value."""
    runs = grouped((row for row in rows if row[column]), run_of)
    if not runs:
        raise Failure(f"nothing to draw: no job has a {column}")
    lines = []
    for members, style in zip(runs.values(), line_styles(runs).values()):
        values = sorted(row.number(column) for row in members)
        lines += axes.step([values[0], *values], [k / len(values) for k in range(len(values) + 1)],
                           where="post", **style)
    axes.set(ylim=(0, 1.02), ylabel="Fraction of jobs")
    add_legend(axes, lines, runs, loc="upper left", bbox_to_anchor=(1, 1))


def draw_wait_distribution(figure: Any, args: argparse.Namespace) -> None:
    rows = read(args, ("wait_s",), "the output of sw-sim")
    axes = panels(figure, 1, 4.2)[0]
    draw_distributions(axes, rows, "wait_s")
    log_scale(axes, "x", [0, *(row.number("wait_s") for row in rows if row["wait_s"])], True)
    axes.set_xlabel("Wait, at most; further left is better")
    axes.axhline(0.95, color=OTHERS, linewidth=1)
    axes.annotate("p95", (0, 0.95), xytext=(2, 2), textcoords="offset points", size=8)


def draw_queue(figure: Any, args: argparse.Namespace) -> None:
    rows = read(args, ("submit", "start", "finish"), "the output of sw-sim")
    # A simulated job with no start was never in the queue. A live one still is.
    runs = grouped((row for row in rows if row["start"] or not row["cluster_gpus"]), run_of)
    moments = [row.number(c) for row in rows for c in ("submit", "start", "finish") if row[c]]
    first, last = min(moments, default=0), max(moments, default=0)
    unit, word = (86400, "days") if last - first > 5 * 86400 else time_unit(last - first)
    figure.set_size_inches(9, 5.5)
    both = figure.subplots(2, sharex=True)
    for axes, until, title in zip(both, ("start", "finish"),
                                  ("Jobs that wait for their first start", "Jobs not finished")):
        lines = []
        for members, style in zip(runs.values(), line_styles(runs).values()):
            change = Counter(row.given("submit") for row in members)
            change.subtract(row.number(until) for row in members if row[until])
            times = sorted({*change, last})
            lines += axes.step([(t - first) / unit for t in times],
                               list(accumulate(change[t] for t in times)), where="post", **style)
        axes.set_ylim(bottom=0)
        axes.locator_params(axis="y", integer=True)
        axes.set_title(title, loc="left")
    both[1].set_xlabel(f"Time since the first submission ({word})")
    add_legend(both[0], lines, runs, loc="upper left", bbox_to_anchor=(1, 1))


def draw_fairness(figure: Any, args: argparse.Namespace) -> None:
    column = f"rho_{args.rho}"
    axes = panels(figure, 1, 4.2)[0]
    draw_distributions(axes, read(args, ("run", column), "the output of sw-report --by job"),
                       column)
    axes.axvline(1.05, color=OTHERS, linewidth=1)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.set_xlabel(f"Finish-time fairness, {args.rho} rho; right of the line is unfair")


def draw_forecast(figure: Any, args: argparse.Namespace) -> None:
    rows = read(args, ("progress", "remaining_s", "true_s"), "the file of sw-sim --forecasts")
    unit, word = time_unit(max(row.given("true_s") for row in rows))
    scatter, errors = panels(figure, 2, 4)
    lines = []
    files = grouped(rows, lambda row: row.where.rsplit(":", 1)[0])
    for members, style in zip(files.values(), line_styles(files).values()):
        pairs = [(r.given("true_s"), r.given("remaining_s")) for r in members]
        scatter.scatter(*zip(*((t / unit, f / unit) for t, f in pairs)), s=4, alpha=0.35,
                        linewidths=0, color=style["color"], rasterized=True)
        tenths: dict[int, list[float]] = defaultdict(list)
        for row, (true_s, forecast_s) in zip(members, pairs):
            if true_s > 0:
                tenths[min(int(row.given("progress") * 10), 9)].append(abs(forecast_s / true_s - 1))
        lines += errors.plot([10 * k + 5 for k in sorted(tenths)],
                             [100 * sum(e) / len(e) for _, e in sorted(tenths.items())],
                             marker="o", markersize=4, **style)
    scatter.axline((0, 0), slope=1, color=OTHERS, linewidth=1)
    scatter.set(xlabel=f"True time left ({word})", ylabel=f"Forecast ({word})")
    errors.set(xlabel="Work done (%)", ylabel="Mean error of the time left (%)", xlim=(0, 100))
    errors.set_ylim(bottom=0)
    add_legend(errors, lines, (re.sub(r"\.tsv(\.gz)?$", "", os.path.basename(f)) for f in files))


def beside(column: str, word: str) -> str:
    """The name of a measure's low, high or target, such as p95_wait_low_s."""
    return f"{column[:-2]}_{word}_s" if column.endswith("_s") else f"{column}_{word}"


def draw_sweep(figure: Any, args: argparse.Namespace) -> None:
    columns = args.columns.split(",")
    rows = read(args, ("run", args.along, *columns), "the output of sw-study")
    if args.columns == PANELS:
        aimed = [name for name in rows[0].cells if rows[0][beside(name, "target")]]
        columns = list(dict.fromkeys(aimed + columns))[:len(columns)]
    if len({row["study"] for row in rows}) > 1:
        raise Failure("the table holds several studies; give one")
    steps = list(dict.fromkeys(row[args.along] for row in rows))
    numeric = all(map(is_number, steps))
    x_of = {step: float(step) if numeric else k for k, step in enumerate(steps)}
    runs = grouped(rows, series)
    for k, (axes, column) in enumerate(zip(panels(figure, len(columns), 3.2), columns)):
        names = (column, beside(column, "low"), beside(column, "high"))
        target = args.target.get(column, rows[0].number(beside(column, "target")))
        values = [row.number(name) for row in rows for name in names if row[name]]
        values += [target] * (not math.isnan(target))
        unit, title = unit_and_title(column, rows)
        if spans_decades(values) and column.endswith("_s"):
            unit, title = 1, label(TITLES.get(column, column))
        lines = []
        for members, style in zip(runs.values(), line_styles(runs).values()):
            members.sort(key=lambda row: x_of[row[args.along]])
            x = [x_of[row[args.along]] for row in members]
            lines += axes.plot(x, [row.number(column) / unit for row in members], marker="o",
                               markersize=4, **style)
            for at, row in zip(x, members):
                mean, low, high = (row.number(name) / unit for name in names)
                if low < high:
                    axes.vlines(at, low, high, color=style["color"], linewidth=4, alpha=0.3)
                if row.number("unfit") > 0:
                    axes.plot(at, mean, "x", color="black", markersize=8, zorder=4)
        if not math.isnan(target):
            axes.axhline(target / unit, color="black", linewidth=1, linestyle="--")
            axes.annotate("target", (1, target / unit), xycoords=("axes fraction", "data"),
                          ha="right", xytext=(0, 3), textcoords="offset points", size=8)
        if not numeric:
            axes.set_xticks(range(len(steps)), [label(step) for step in steps])
        elif spans_decades(list(x_of.values())):
            log_scale(axes, "x", list(x_of.values()))
            marks = sorted(x_of.values())
            if len(marks) <= 8 and all(b >= 1.5 * a for a, b in zip(marks, marks[1:])):
                axes.set_xticks(marks)
                axes.set_xticks([], minor=True)
        if spans_decades(values):
            log_scale(axes, "y", [value / unit for value in values], column.endswith("_s"))
        else:
            axes.set_ylim(0, axes.get_ylim()[1] * 1.05)
        axes.set_xlabel(label(rows[0]["study"] or args.along) + "; at a cross, some jobs do not fit"
                        * any(row.number("unfit") > 0 for row in rows))
        axes.set_title(title, loc="left")
        if k == min(len(columns), 2) - 1:
            add_legend(axes, lines, runs, loc="upper left", bbox_to_anchor=(1, 1))


def draw_waits(axes: Any, groups: dict[str, list[Row]], measure: str, title: str) -> None:
    """A bar for each run of each group, with a line for the range of its repeats if it has one."""
    rows = [row for members in groups.values() for row in members if row[f"{measure}_s"]]
    most = max((row.number(f"{measure}_high_s" if row[f"{measure}_high_s"] else f"{measure}_s")
                for row in rows), default=0)
    bars = {}
    for y, members in enumerate(groups.values()):
        thick = 0.8 / len(members)
        for k, row in enumerate(members):
            at = y - 0.4 + thick * (k + 0.5)
            wait, low, high = (row.number(f"{measure}{end}_s") for end in ("", "_low", "_high"))
            name, colour, hatch = COMPARED[row["run"]]
            bars[name] = axes.barh(at, wait if row in rows else 0, thick, color=colour,
                                   hatch=hatch, edgecolor="white", linewidth=0)
            if high > low:
                axes.plot([low, high], [at + thick / 3] * 2, "|-", color="black", linewidth=0.8,
                          markersize=3)
            if row in rows:
                unfit = f", without {row['unfit']} unfit" if row.number("unfit") > 0 else ""
                axes.annotate(duration(wait) + unfit, (wait, at), xytext=(3, 0),
                              textcoords="offset points", va="center", size=8)
    label_rows(axes, [name if len(name) <= 20 else "\u2026" + name[-19:] for name in groups])
    axes.set_xlim(0, 1.3 * most or 1)
    hide_scale(axes)
    axes.set_title(title, loc="left", fontweight="bold")
    if len(rows) > len(groups):
        add_legend(axes, list(bars.values()), bars, loc="upper center", ncol=2, fontsize=8,
                   bbox_to_anchor=(0.5, 0))


def draw_heaviest(axes: Any, rows: Sequence[Row]) -> None:
    runs = ("slurm", "advisory", "shockwave-100%")
    rows = sorted((row for row in rows if row["run"] in runs),
                  key=lambda row: (runs.index(row["run"]), -row.given("gpu_hours")))
    users = list(grouped(rows, lambda row: row["user"]).items())
    waiting = [user for user in users if any(row.number("avg_wait_s") >= 1 for row in user[1])]
    who = "Heaviest users who wait" if 0 < len(waiting) < len(users) else "Heaviest users"
    draw_waits(axes, dict((waiting or users)[:8]), "avg_wait", f"{who}: average wait")


def draw_users(figure: Any, args: argparse.Namespace) -> None:
    rows = read(args, ("user", "run", "gpu_hours", "avg_wait_s"), "users.tsv of sw-compare")
    draw_heaviest(panels(figure, 1, 6)[0], rows)


def draw_verdict(figure: Any, args: argparse.Namespace) -> None:
    if len(args.tables) != 1:
        raise Failure("give the one folder that sw-compare wrote")
    summary, users, capacity = (
        read_table(os.path.join(args.tables[0], f"{name}.tsv"), ("run", "avg_wait_s"),
                   "the folder of sw-compare") for name in ("summary", "users", "capacity"))
    sentences = load(os.path.join(args.tables[0], "verdict.txt")).decode("utf-8", "replace")
    conclusion, *paragraphs = [label(line, 1500) for line in sentences.splitlines()] or [""]
    heading = textwrap.wrap(conclusion, 62)
    lines = [line for text in paragraphs for line in (*textwrap.wrap(text, 98), "")]
    heights = [0.3 + 0.27 * len(heading), 0.17 * len(lines), 1.9, 4.2]
    figure.set_size_inches(8.27, max(sum(heights) + 1.5, 11.69))  # A4, unless the text needs more
    parts = figure.add_gridspec(1, 3, width_ratios=[1, 22, 1])[1].subgridspec(
        4, 1, height_ratios=heights)
    head, body, totals, details = (figure.add_subfigure(parts[i]) for i in range(4))
    head.text(0, 0.1, "\n".join(heading), size=14, fontweight="bold", va="bottom")
    body.text(0, 0.97, "\n".join(lines), size=10, va="top")
    runs = {name: [row] for run, (name, *_) in COMPARED.items() for row in summary
            if row["run"] == run}
    left, right = totals.subplots(1, 2)
    draw_waits(left, runs, "avg_wait", "Average wait")
    draw_waits(right, runs, "p95_wait", "One job in 20 waits at least")
    right.set_yticks([])
    totals.supxlabel("Bars and figures are of the first replay; black lines span them all. "
                     "Shorter is better.", size=8)
    below = details.subplots(1, 1 + bool(capacity), squeeze=False)[0]
    draw_heaviest(below[0], users)
    if capacity:
        clusters = grouped(capacity, lambda row: row["cluster"])
        draw_waits(below[1], clusters, "avg_wait", "Clusters: average wait")


PLOTS = {"matrix": draw_matrix, "gantt": draw_gantt, "compare": draw_compare,
         "fairness": draw_fairness, "forecast": draw_forecast, "sweep": draw_sweep,
         "waits": draw_wait_distribution, "queue": draw_queue,
         "users": draw_users, "verdict": draw_verdict}


def parse_target(text: str) -> dict[str, float]:
    found = re.fullmatch(r"(.+)=(.+?)([smhd]?)", text)
    if found is None or not is_number(found[2]):
        raise argparse.ArgumentTypeError(f"{text!r} is not MEASURE=VALUE, as in p95_wait_s=1h")
    return {found[1]: float(found[2]) * {"m": 60, "h": 3600, "d": 86400}.get(found[3], 1)}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="sw-plot", usage="sw-plot PLOT [--output FILE] [OPTION ...] [TABLE ...]",
        description="Draw a table.", epilog="There is also --version. See sw-plot(1).",
        allow_abbrev=False)
    add = parser.add_argument
    add("plot", choices=PLOTS, metavar="PLOT", help=", ".join(PLOTS))
    add("tables", nargs="*", metavar="TABLE", help="standard input by default")
    add("--output", metavar="FILE", default="-", help="the picture; standard output by default")
    add("--image", choices=FORMATS, help="its format, if its name does not tell (png)")
    add("--title", metavar="TEXT", help="a line above it")
    add("--prices", metavar="FILE", help="matrix: the prices, from sw-solve --prices")
    add("--columns", metavar="NAME,...", default=PANELS, help="compare, sweep: a panel for each")
    add("--along", metavar="NAME", default="x", help="sweep: the column that varies (x)")
    add("--target", metavar="MEASURE=VALUE", type=parse_target, default={},
        help="sweep: draw this line, if the table has none")
    add("--rho", choices=("static", "avg", "share"), default="share", help="fairness: its kind")
    add("--version", help=argparse.SUPPRESS, action="version",
        version="sw-plot (shockwave) @VERSION@")
    args = parser.parse_intermixed_args()
    if args.plot == "gantt" and not args.tables and os.isatty(0) and os.environ.get("SW_DIR"):
        args.tables = [os.environ["SW_DIR"]]
    if not set(args.target) <= set(args.columns.split(",")):
        parser.error("--target: its measure is not among the --columns")
    if args.image is None:
        args.image = "png" if args.output == "-" else os.path.splitext(args.output)[1][1:].lower()
    if args.image not in FORMATS:
        parser.error("--output: the name must end in .png, .svg or .pdf, or give --image")
    if args.output == "-" and sys.stdout.isatty():
        parser.error("give --output, or redirect standard output")
    return args


def load_matplotlib() -> Any:
    try:
        import matplotlib.figure
    except ImportError as error:
        # The python3 of a virtual environment does not see the distribution's matplotlib.
        if sys.executable != SYSTEM_PYTHON and os.access(SYSTEM_PYTHON, os.X_OK):
            os.execv(SYSTEM_PYTHON, [SYSTEM_PYTHON, *sys.argv])
        raise Failure("matplotlib is missing: install python3-matplotlib") from error
    # A user's matplotlibrc could hand labels to TeX. The rest makes the bytes repeatable.
    matplotlib.rcdefaults()
    matplotlib.rcParams.update({
        "font.size": 9, "axes.titlesize": 10, "axes.spines.top": False, "axes.spines.right": False,
        "svg.fonttype": "none", "svg.hashsalt": "shockwave"})
    warnings.filterwarnings("ignore", "Glyph .* missing from")
    return matplotlib


def main() -> int:
    args = parse_arguments()
    try:
        figure = load_matplotlib().figure.Figure(constrained_layout=True)
        PLOTS[args.plot](figure, args)
        if args.title:
            figure.suptitle(label(args.title, 120))
        picture = io.BytesIO()
        undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(args.image)
        figure.savefig(picture, format=args.image, dpi=110, metadata=undated)
        try:
            with open(1 if args.output == "-" else args.output, "wb") as file:
                file.write(picture.getvalue())
        except OSError as error:
            raise Failure(f"{args.output}: cannot write: {error.strerror}") from error
    except Failure as failure:
        print(f"sw-plot: {failure}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
