"""Runs commands in turn and takes their medians."""

import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

APPLY = ("apply", "-auto-approve")

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Line:
    """One line of the table."""

    what: str
    tfw: str
    bare: str = ""
    terragrunt: str = ""
    target: str = ""
    met: bool | None = None


@dataclass(frozen=True)
class Sample:
    seconds: float
    mebibytes: float = 0


Trial = Callable[[], Sample]


@dataclass(frozen=True)
class Bench:
    """The programs under test, and a scratch folder."""

    tfw: Path
    engine: Path
    terragrunt: Path | None
    scratch: Path
    rounds: int | None

    def folder(self, files: dict[str, str]) -> Path:
        folder = Path(tempfile.mkdtemp(dir=self.scratch))
        for name, text in files.items():
            (folder / name).write_text(text)
        return folder

    def scripted_engine(self, script: str) -> Path:
        """An engine that runs `script`, and leaves only its version to the real one."""
        version = f'case $1 in *version) exec "{self.engine}" "$@" ;; esac'
        path = self.folder({self.engine.name: f"#!/bin/sh\n{version}\n{script}\n"})
        (path / self.engine.name).chmod(0o755)
        return path / self.engine.name

    def with_tfw(self, *arguments: str, engine: Path | None = None) -> Command:
        return [self.tfw, "--engine", engine or self.engine, *arguments]

    def with_terragrunt(self, *arguments: str, engine: Path | None = None) -> Command:
        options: Command = ["--no-auto-init", "--tf-path", engine or self.engine]
        return [self.terragrunt or "terragrunt", "run", *options, "--", *arguments]

    def environment(self) -> dict[str, str]:
        """Without the user's TF_*, TFW_* and CI variables, or settings in their home folder.

        The history is on, as it is for a user, in the scratch folder.
        """
        scratch = str(self.scratch)
        path = os.environ["PATH"]
        return {"PATH": path, "HOME": scratch, "TMPDIR": scratch, "CHECKPOINT_DISABLE": "1"}

    def output(self, command: Command, folder: Path, exit_code: int = 0) -> str:
        """Runs a step of the preparation, and returns both streams."""
        done = subprocess.run(
            command,
            cwd=folder,
            env=self.environment(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        if done.returncode != exit_code:
            sys.exit(f"{describe(command)} exited {done.returncode}:\n{done.stdout[-4000:]}")
        return done.stdout

    def time(self, command: Command, folder: Path, exit_code: int = 0, answer: str = "") -> Sample:
        """A run that does not end as it should is no measurement, and stops the benchmark."""
        environment = self.environment()
        start = time.perf_counter()
        done = subprocess.run(
            command,
            cwd=folder,
            env=environment,
            input=answer.encode(),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            check=False,
        )
        seconds = time.perf_counter() - start
        if done.returncode != exit_code:
            sys.exit(f"{describe(command)} exited {done.returncode}, not {exit_code}")
        return Sample(seconds)

    def time_and_weigh(self, command: Command, folder: Path, exit_code: int = 0) -> Sample:
        # A direct child's peak would include this interpreter's, from before its exec.
        peak = self.scratch / "peak"
        timed: Command = [shutil.which("time") or "time", "-q", "-f", "%M", "-o", peak, *command]
        seconds = self.time(timed, folder, exit_code).seconds
        return Sample(seconds, int(peak.read_text()) / 1024)

    def own_peak(self, command: Command, folder: Path) -> int:
        """The most bytes that a successful command had resident, without its children's."""
        peak = 0
        with subprocess.Popen(
            command,
            cwd=folder,
            env=self.environment(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        ) as process:
            # The kernel keeps the peak, but no longer shows it once the process has ended.
            while process.poll() is None:
                status = Path(f"/proc/{process.pid}/status").read_text()
                if found := re.search(r"VmHWM:\s*(\d+) kB", status):
                    peak = int(found[1]) * 1024
                time.sleep(0.002)
        if process.returncode != 0:
            sys.exit(f"{describe(command)} exited {process.returncode}")
        return peak

    def alternate(self, rounds: int, trials: dict[str, Trial]) -> dict[str, Sample]:
        """Runs each trial once a round, reversing the order each time so that drift hits all."""
        names = [name for name in trials if self.terragrunt or not name.startswith("terragrunt")]
        samples: dict[str, list[Sample]] = {name: [] for name in names}
        for _ in range(self.rounds or rounds):
            names.reverse()
            for name in names:
                samples[name].append(trials[name]())
        return {name: median(taken) for name, taken in samples.items()}


def fetch(name: str) -> Path:
    """Installs one of the pinned tools, and returns its folder."""
    subprocess.run([ROOT / "tests/tools/fetch", name], check=True)
    return Path(os.environ.get("TFW_TOOLS") or ROOT / ".tools", name).absolute()


def median(samples: list[Sample]) -> Sample:
    return Sample(
        statistics.median(sample.seconds for sample in samples),
        statistics.median(sample.mebibytes for sample in samples),
    )


def describe(command: Command) -> str:
    return " ".join(map(str, command))


def duration(sample: Sample | None, beside: Sample | None = None) -> str:
    """Such as `104 ms (1.02x)`."""
    if sample is None:
        return ""
    ms = sample.seconds * 1000
    text = f"{ms:.1f} ms" if ms < 100 else f"{ms:.0f} ms" if ms < 1000 else f"{ms / 1000:.2f} s"
    return f"{text} ({sample.seconds / beside.seconds:.2f}x)" if beside else text


def memory(sample: Sample) -> str:
    return f"{sample.mebibytes:.0f} MiB, in {duration(sample)}"
