"""The rows on what a recovery costs in a stack that is mostly left alone."""

import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

import inputs
import slow_api
from measure import APPLY, Bench, Line, Sample, duration, fetch

RESTAPI = "terraform-provider-restapi-3.0.0"


def deploy(bench: Bench, folder: Path) -> Callable[[], None]:
    """Applies the stack and adds the failure. Returns what puts the folder back to that."""
    bench.time([bench.engine, *APPLY], folder)
    shutil.copy(folder / "terraform.tfstate", folder / "deployed")
    (folder / "main.tf").write_text(inputs.FAILS_ONCE)

    def reset() -> None:
        shutil.copy(folder / "deployed", folder / "terraform.tfstate")
        (folder / "token.txt").unlink(missing_ok=True)

    return reset


def untouched(bench: Bench) -> Iterator[Line]:
    """a recovery's reads of 200 other objects, and its time"""
    objects = 200
    reads: dict[str, list[int]] = {"bare": [], "tfw": []}
    with slow_api.serving() as api:
        folder = bench.folder({"stack.tf": inputs.rest_objects(api.url, objects)})
        bench.output([bench.engine, "init", "-plugin-dir", fetch(RESTAPI) / "plugins"], folder)
        reset = deploy(bench, folder)
        api.seconds_per_read = 0.25

        def recover(name: str) -> Sample:
            reset()
            api.reads.clear()
            if name == "tfw":
                calls = [bench.time(bench.with_tfw(*APPLY), folder)]
            else:
                calls = [bench.time([bench.engine, *APPLY], folder, code) for code in (1, 0)]
            reads[name].append(len(api.reads))
            return Sample(sum(call.seconds for call in calls))

        times = bench.alternate(3, {"bare": lambda: recover("bare"), "tfw": lambda: recover("tfw")})
    yield Line(
        f"reads of {objects} untouched objects in a recovery, beside two applies",
        bare=str(max(reads["bare"])),
        tfw=str(max(reads["tfw"])),
        target="at most 220",
        met=max(reads["tfw"]) <= 220,
    )
    bare, tfw = times["bare"], times["tfw"]
    yield Line(
        "that recovery's time",
        bare=duration(bare),
        tfw=duration(tfw, bare),
        target="at most 0.90x",
        met=tfw.seconds <= 0.90 * bare.seconds,
    )


def big_state(bench: Bench) -> Iterator[Line]:
    """tfw's own memory in a recovery, by the size of the state"""

    def peak(megabytes: int) -> float:
        folder = bench.folder(inputs.large_objects(megabytes))
        deploy(bench, folder)
        size = (folder / "terraform.tfstate").stat().st_size / inputs.MEGABYTE
        assert round(size) == megabytes, f"the state has {size} MB"
        bench.time([bench.engine, "plan", "-out=approved"], folder)
        return bench.own_peak(bench.with_tfw("apply", "approved"), folder) / inputs.MEGABYTE

    small, large = peak(10), peak(40)
    yield Line(
        "tfw's own memory in a recovery, with a state of 10 MB and of 40 MB",
        tfw=f"{small:.0f} MB and {large:.0f} MB ({large / small:.2f}x)",
        target="at most 100 MB, and 4x",
        met=large <= min(100, 4 * small),
    )
