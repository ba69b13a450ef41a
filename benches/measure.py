#!/usr/bin/env python3
"""Measures cg-lint against the Python cg and the floor, and says which speed targets hold.

Without FOLDERs it takes pinned packages from PyPI and npm. They and the Python cg are downloaded
once into $CG_CORPUS (default: ~/.cache/cg-corpus). The linter is $CG_LINT (default:
target/release/cg-lint). Everything runs on copies. Exits with 1 if a target is missed.
"""

import argparse
import json
import os
import shutil
import signal
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(REPOSITORY / "accuracy"))

from score import CG_LINT, CORPUS, CommandError, Server, cached_source, run  # noqa: E402

PACKAGES = [
    {"pypi": "awslabs-billing-cost-management-mcp-server", "version": "0.0.42"},
    {"pypi": "mcp-atlassian", "version": "0.23.1"},
    {"pypi": "serena-agent", "version": "2.1.0"},
    {"npm": "@circleci/mcp-server-circleci", "version": "0.20.0"},
    {"npm": "mongodb-mcp-server", "version": "1.14.0"},
]
PYTHON_CG_VERSION = "0.23.13"
TIME_LIMIT = 300
# The cache trusts a file's time stamp only once it is two seconds old.
SETTLING_SECONDS = 2.1
SCALE = 10

PYTHON_FILLER = '''
class Ledger{n}:
    """Sums the entries of one account."""

    def total(self, entries: list[dict[str, int]], floor: int = {n}) -> int:
        kept = [entry["amount"] for entry in entries if entry["amount"] > floor]
        if not kept:
            raise ValueError(f"no entry is above {{floor}}")
        return sum(kept)
'''
SCRIPT_FILLER = """
/** Sums the entries of one account. */
export function total{n}(entries: {{ amount: number }}[], floor = {n}): number {{
  const kept = entries.filter((entry) => entry.amount > floor);
  if (kept.length === 0) {{
    throw new Error(`no entry is above ${{floor}}`);
  }}
  return kept.reduce((sum, entry) => sum + entry.amount, 0);
}}
"""
# By suffix: the import of the previous module, and a definition.
FILLERS = {
    ".py": ("import os\nfrom . import part{previous}\n", PYTHON_FILLER),
    ".ts": ('import os from "node:os";\nimport "./part{previous}";\n', SCRIPT_FILLER),
}
SOURCE_SUFFIXES = {
    ".py",
    ".ts",
    ".mts",
    ".cts",
    ".tsx",
    ".js",
    ".mjs",
    ".cjs",
    ".jsx",
    ".go",
    ".rs",
}
DEFINITIONS_PER_FILE = 30
FILES_PER_FOLDER = 50


@dataclass
class Usage:
    wall: float
    cpu: float
    megabytes: float
    was_stopped: bool = False


@dataclass
class Row:
    what: str
    measured: str
    target: str
    # None where the measurement does not decide it.
    holds: bool | None


def measure(command: Sequence[str | Path], cwd: Path, cache: Path | None = None) -> Usage:
    """Runs a command, with its children, for at most TIME_LIMIT seconds."""
    env = os.environ | ({"CG_CACHE_DIR": str(cache)} if cache else {})
    with tempfile.TemporaryFile() as errors:
        started = time.perf_counter()
        child = subprocess.Popen(
            command, cwd=cwd, env=env, stdout=subprocess.DEVNULL, stderr=errors, process_group=0
        )
        timer = threading.Timer(TIME_LIMIT, os.killpg, (child.pid, signal.SIGKILL))
        timer.start()
        try:
            _, status, usage = os.wait4(child.pid, 0)
        except KeyboardInterrupt:
            os.killpg(child.pid, signal.SIGKILL)
            raise
        finally:
            timer.cancel()
        wall = time.perf_counter() - started
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode != 0 and wall < TIME_LIMIT:
            errors.seek(0)
            message = errors.read().decode(errors="replace").strip()[-300:]
            raise CommandError(f"{command[0]} exited with {child.returncode}: {message}")
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Usage(wall, usage.ru_utime + usage.ru_stime, peak_bytes / 1e6, wall >= TIME_LIMIT)


def median_of(runs: int, once: Callable[[], Usage]) -> Usage:
    """The median times, and the highest memory."""
    usages = [once() for _ in range(runs)]
    if any(usage.was_stopped for usage in usages):
        raise CommandError(f"a run took more than {TIME_LIMIT} s")
    return Usage(
        statistics.median(usage.wall for usage in usages),
        statistics.median(usage.cpu for usage in usages),
        max(usage.megabytes for usage in usages),
    )


def lint(root: Path, cache: Path, *flags: str) -> Usage:
    return measure([CG_LINT, "--fail-on", "never", *flags], root, cache)


def lint_cold(root: Path, *flags: str) -> Usage:
    """With an empty cache, which the run fills, and no graph."""
    shutil.rmtree(root / ".cg", ignore_errors=True)
    with tempfile.TemporaryDirectory() as cache:
        return lint(root, Path(cache), *flags)


def copy(folder: Path, target: Path) -> Path:
    ignore = shutil.ignore_patterns(".git", ".cg", "node_modules", ".venv")
    shutil.copytree(folder, target, symlinks=True, ignore=ignore, copy_function=shutil.copyfile)
    return target


def busiest_file(root: Path, is_test: bool) -> Path | None:
    """The test or other file with the most edges in the graph."""
    query = """SELECT path FROM files LEFT JOIN (SELECT file, count(*) AS n FROM edges GROUP BY 1)
               ON file = path WHERE path NOT LIKE '%.ipynb' AND is_test = ?
               ORDER BY n DESC, path LIMIT 1"""
    with closing(sqlite3.connect(root / ".cg/graph.db")) as db:
        row = db.execute(query, [is_test]).fetchone()
    return root / str(row[0]) if row else None


def lint_after_edits(root: Path, file: Path, runs: int) -> Usage:
    with tempfile.TemporaryDirectory() as cache:
        lint(root, Path(cache))
        original = file.read_bytes()

        def edit_and_lint() -> Usage:
            with file.open("a", encoding="utf-8") as text:
                text.write("\n# edited" if file.suffix == ".py" else "\n// edited")
            return lint(root, Path(cache))

        usage = median_of(runs, edit_and_lint)
        file.write_bytes(original)
    return usage


def add_unrelated_code(root: Path) -> None:
    """Adds modules without tools, SCALE times the size of the source that is there."""
    sizes: Counter[str] = Counter()
    for path in root.rglob("*"):
        if path.suffix in SOURCE_SUFFIXES and path.is_file():
            sizes[".py" if path.suffix == ".py" else ".ts"] += path.stat().st_size
    for suffix, size in sizes.items():
        header, definition = FILLERS[suffix]
        written = count = 0
        while written < SCALE * size:
            group, index = divmod(count, FILES_PER_FOLDER)
            first = count * DEFINITIONS_PER_FILE
            text = header.format(previous=max(index - 1, 0)) + "".join(
                definition.format(n=first + n) for n in range(DEFINITIONS_PER_FILE)
            )
            path = root / f"unrelated/group{group}/part{index}{suffix}"
            path.parent.mkdir(parents=True, exist_ok=True)
            written += path.write_text(text, encoding="utf-8")
            count += 1


def at_most(what: str, value: float, base: float, limit: float, unit: str = "s") -> Row:
    measured = f"{value:.3f} {unit} / {base:.3f} {unit} = {value / base:.2f}"
    return Row(what, measured, f"at most {limit}", value <= limit * base)


def against_python_cg(python_cg: Path, root: Path, cold: Usage) -> Row:
    with tempfile.TemporaryDirectory() as scratch:
        theirs = measure([python_cg, "index", root, "--db", Path(scratch) / "graph.db"], root)
    ratio = theirs.wall / cold.wall
    measured = f"{theirs.wall:.1f} s / {cold.wall:.3f} s = {ratio:.1f}"
    holds: bool | None = ratio >= 50
    if theirs.was_stopped:
        measured, holds = f"{measured} or more (stopped)", holds or None
    return Row("Cold wall time, Python cg against ours", measured, "at least 50", holds)


def rows(folder: Path, args: argparse.Namespace, scratch: Path) -> Iterator[Row]:
    def cold_runs(root: Path, *flags: str) -> Usage:
        return median_of(args.runs, lambda: lint_cold(root, *flags))

    root = copy(folder, scratch / "project")
    time.sleep(SETTLING_SECONDS)
    cold = cold_runs(root)

    floor = median_of(args.runs, lambda: measure([args.floor, root], root))
    yield at_most("Cold CPU time against the floor", cold.cpu, floor.cpu, 1.5)

    one, two = (cold_runs(root, "--threads", count).wall for count in "12")
    measured = f"{one:.3f} s / {two:.3f} s = {one / two:.2f}"
    yield Row("One thread against two", measured, "at least 1.5", one >= 1.5 * two)

    for is_test, kind in [(False, "the application"), (True, "a test")]:
        if file := busiest_file(root, is_test):
            warm = lint_after_edits(root, file, args.runs).wall
            measured = f"{warm:.3f} s / {cold.wall:.3f} s = {warm / cold.wall:.2f}"
            holds = warm <= max(cold.wall / 3, 0.3)
            yield Row(f"After an edit to {kind}", measured, "a third, or 0.3 s", holds)

    yield Row("Peak memory", f"{cold.megabytes:.0f} MB", "under 300 MB", cold.megabytes < 300)

    if args.python_cg:
        yield against_python_cg(args.python_cg, root, cold)
    if args.no_scaling:
        return

    for index in range(SCALE):
        copy(folder, scratch / f"tenfold/copy{index}")
    large = cold_runs(scratch / "tenfold")
    shutil.rmtree(scratch / "tenfold")
    yield at_most("Ten times the harness, time", large.wall, cold.wall, 11)
    yield at_most("Ten times the harness, memory", large.megabytes, cold.megabytes, 11, "MB")

    add_unrelated_code(root)
    yield at_most("Ten times as much unrelated code, time", cold_runs(root).wall, cold.wall, 2.5)


def install_python_cg() -> Path:
    environment = CORPUS / f".venv-cg-code-graph-{PYTHON_CG_VERSION}"
    if not (environment / "bin/cg").is_file():
        run(sys.executable, "-m", "venv", environment)
        run(environment / "bin/pip", "install", f"cg-code-graph=={PYTHON_CG_VERSION}")
    return environment / "bin/cg"


def build_floor() -> Path:
    command = [
        "cargo",
        "bench",
        "--bench=floor",
        "--no-run",
        "--message-format=json-render-diagnostics",
    ]
    built = subprocess.run(command, cwd=REPOSITORY, stdout=subprocess.PIPE, check=False)
    for message in map(json.loads, built.stdout.splitlines()):
        if message.get("executable") and message["target"]["name"] == "floor":
            return Path(message["executable"])
    raise CommandError("cargo did not build the floor")


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folders", nargs="*", type=Path, metavar="FOLDER")
    parser.add_argument("--runs", type=int, default=3, help="runs for each median (default: 3)")
    parser.add_argument("--floor", type=Path, help="the binary of floor.rs (default: build it)")
    parser.add_argument("--no-python-cg", action="store_true", help="leave out the Python cg")
    parser.add_argument("--no-scaling", action="store_true", help="leave out the tenfold copies")
    args = parser.parse_args()
    if args.runs < 1:
        parser.error("--runs must be at least 1")
    if not CG_LINT.is_file():
        parser.error(f"{CG_LINT} is not there: run `cargo build --release`")
    for folder in args.folders:
        if not folder.is_dir():
            parser.error(f"{folder} is not a folder")

    folders = args.folders or [cached_source(Server("", pin, ".", {}, set())) for pin in PACKAGES]
    args.floor = args.floor.absolute() if args.floor else build_floor()
    args.python_cg = None if args.no_python_cg else install_python_cg()
    print(f"{os.cpu_count()} cores, median of {args.runs} runs (Python cg: one run)")
    missed = 0
    for folder in folders:
        print(f"\n{folder.resolve().name}")
        with tempfile.TemporaryDirectory() as scratch:
            for row in rows(folder, args, Path(scratch)):
                verdict = {True: "holds", False: "MISSED", None: "undecided"}[row.holds]
                print(f"  {row.what:40}{row.measured:45}{row.target:19}{verdict}", flush=True)
                missed += row.holds is False
    print(f"\n{missed} missed")
    return 1 if missed else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (CommandError, OSError) as error:
        print(f"could not measure: {error}", file=sys.stderr)
        sys.exit(2)
