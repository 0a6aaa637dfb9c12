"""What is measured, and against which target."""

import shutil
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import inputs
import stacks
from measure import APPLY, Bench, Command, Line, Sample, Trial, duration, memory


def beside_the_engine(bench: Bench, what: str, *arguments: str) -> Line:
    def trial(command: Command, deploy: Command) -> Trial:
        folder = bench.folder({"main.tf": inputs.ONE_RESOURCE, "terragrunt.hcl": ""})
        bench.output(deploy, folder)
        return partial(bench.time, command, folder)

    trials = {
        "bare": trial([bench.engine, *arguments], [bench.engine, *APPLY]),
        "tfw": trial(bench.with_tfw(*arguments), bench.with_tfw(*APPLY)),
    }
    if bench.terragrunt:
        deploy = bench.with_terragrunt(*APPLY)
        trials["terragrunt"] = trial(bench.with_terragrunt(*arguments), deploy)
    times = bench.alternate(200, trials)
    bare, tfw = times["bare"], times["tfw"]
    return Line(
        what,
        bare=duration(bare),
        tfw=duration(tfw, bare),
        terragrunt=duration(times.get("terragrunt"), bare),
        target="at most 1.05x",
        met=tfw.seconds <= 1.05 * bare.seconds,
    )


def version(bench: Bench) -> Iterator[Line]:
    """a command that tfw hands over"""
    yield beside_the_engine(bench, "`version`", "version")


def no_op(bench: Bench) -> Iterator[Line]:
    """an apply that changes nothing"""
    yield beside_the_engine(bench, "no-op `apply -auto-approve`", *APPLY)


def own_cost(bench: Bench) -> Iterator[Line]:
    """a success with an engine that does nothing"""
    folder = bench.folder({"main.tf": inputs.ONE_RESOURCE})
    engine = Path(shutil.which("true") or "true")
    trials: dict[str, Trial] = {
        "bare": partial(bench.time, [engine, *APPLY], folder),
        "tfw": partial(bench.time, bench.with_tfw(*APPLY, engine=engine), folder),
    }
    times = bench.alternate(300, trials)
    added = Sample(times["tfw"].seconds - times["bare"].seconds)
    yield Line(
        "a success, with an engine that does nothing",
        bare=duration(times["bare"]),
        tfw=f"{duration(added)} more",
        target="at most 3 ms more",
        met=added.seconds <= 0.003,
    )


def prompt(bench: Bench) -> Iterator[Line]:
    """what planning and applying in two calls adds"""

    def approve(command: Command) -> Sample:
        return bench.time(command, bench.folder({"main.tf": inputs.ONE_RESOURCE}), answer="yes\n")

    trials: dict[str, Trial] = {
        "bare": partial(approve, [bench.engine, "apply"]),
        "tfw": partial(approve, bench.with_tfw("apply")),
    }
    times = bench.alternate(30, trials)
    added = Sample(times["tfw"].seconds - times["bare"].seconds)
    yield Line(
        "`apply` of one resource, with `yes` at the prompt",
        bare=duration(times["bare"]),
        tfw=f"{duration(added)} more",
    )


def recovery(bench: Bench) -> Iterator[Line]:
    """curing examples/late-token, start to end"""
    needed_calls = [
        ("apply -auto-approve", 1),
        ("plan -refresh=false -out=retry", 0),
        ("show -json retry", 0),
        ("apply retry", 0),
        ("plan -detailed-exitcode", 0),
    ]

    def by_hand() -> Sample:
        folder = bench.folder({"main.tf": inputs.FAILS_ONCE})
        calls = (bench.time([bench.engine, *c.split()], folder, code) for c, code in needed_calls)
        return Sample(sum(call.seconds for call in calls))

    def cure(command: Command, sleep_seconds: int = 0) -> Sample:
        rule = inputs.terragrunt_retry_rule(sleep_seconds)
        folder = bench.folder({"main.tf": inputs.FAILS_ONCE, "terragrunt.hcl": rule})
        return bench.time(command, folder)

    trials: dict[str, Trial] = {
        "bare": by_hand,
        "tfw": partial(cure, bench.with_tfw(*APPLY)),
        "terragrunt": partial(cure, bench.with_terragrunt(*APPLY), 5),
        "terragrunt at once": partial(cure, bench.with_terragrunt(*APPLY), 0),
    }
    times = bench.alternate(15, trials)
    bare, tfw = times["bare"], times["tfw"]
    yield Line(
        f"a recovery, beside its {len(needed_calls)} engine calls",
        bare=duration(bare),
        tfw=duration(tfw, bare),
        target="at most 1.05x",
        met=tfw.seconds <= 1.05 * bare.seconds,
    )
    if bench.terragrunt:
        yield Line(
            "a recovery, beside a retry rule with Terragrunt's usual 5 s wait",
            tfw=duration(tfw),
            terragrunt=duration(times["terragrunt"]),
            target="faster",
            met=tfw.seconds < times["terragrunt"].seconds,
        )
        yield Line(
            "a recovery, beside the same rule with no wait",
            tfw=duration(tfw),
            terragrunt=duration(times["terragrunt at once"]),
        )


def relay(bench: Bench) -> Iterator[Line]:
    """speed and memory under 400 MB of output"""
    folder = bench.folder({"main.tf": inputs.ONE_RESOURCE, "terragrunt.hcl": ""})
    plain = inputs.write_log(bench.scratch / "plain.log", 200, inputs.progress)
    errors = inputs.write_log(bench.scratch / "errors.log", 200, inputs.error)

    def compare(script: str, exit_code: int) -> dict[str, Sample]:
        engine = bench.scripted_engine(f"{script}; exit {exit_code}")
        weigh = partial(bench.time_and_weigh, folder=folder, exit_code=exit_code)
        times = bench.alternate(5, {"tfw": partial(weigh, bench.with_tfw(*APPLY, engine=engine))})
        # Once, since it is slow, and never on the errors, where it runs for many minutes.
        if bench.terragrunt and exit_code == 0:
            times["terragrunt"] = weigh(bench.with_terragrunt(*APPLY, engine=engine))
        return times

    times = compare(f'cat "{plain}"', 0)
    rates = {name: f"{200 / sample.seconds:.0f} MB/s" for name, sample in times.items()}
    yield Line(
        "relaying 200 MB of plain output",
        tfw=rates["tfw"],
        terragrunt=rates.get("terragrunt", ""),
        target="at least 200 MB/s",
        met=times["tfw"].seconds <= 1,
    )
    times = compare(f'cat "{plain}"; cat "{errors}" >&2', 1)
    yield Line(
        "relaying that, then 200 MB of errors, then failing",
        tfw=memory(times["tfw"]),
        target="at most 32 MiB",
        met=times["tfw"].mebibytes <= 32,
    )


def explain(bench: Bench) -> Iterator[Line]:
    """a typical failed log"""
    folder = bench.folder({"main.tf": inputs.FAILS_ONCE})
    real_failure = bench.output([bench.engine, *APPLY], folder, exit_code=1)
    (folder / "log").write_text(real_failure + inputs.failed_run(0) + inputs.error(2))
    trial = partial(bench.time, [bench.tfw, "explain", "log"], folder)
    taken = bench.alternate(100, {"tfw": trial})["tfw"]
    yield Line(
        "`tfw explain` on 30 kB with three errors",
        tfw=duration(taken),
        target="at most 20 ms",
        met=taken.seconds <= 0.020,
    )


def tenfold(bench: Bench, what: str, small: Trial, large: Trial) -> Line:
    times = bench.alternate(5, {"small": small, "large": large})
    return Line(
        what,
        tfw=f"{duration(times['small'])} and {duration(times['large'], times['small'])}",
        target="at most 12x",
        met=times["large"].seconds <= 12 * times["small"].seconds,
    )


def big_logs(bench: Bench) -> Iterator[Line]:
    """how tfw explain grows with its log"""

    def trial(megabytes: int) -> Trial:
        log = inputs.write_log(bench.scratch / f"{megabytes}.log", megabytes, inputs.failed_run)
        return partial(bench.time, [bench.tfw, "explain", log], bench.scratch)

    yield tenfold(bench, "`tfw explain` on 20 MB and on 200 MB", trial(20), trial(200))


def approval(bench: Bench) -> Iterator[Line]:
    """how the approval check grows with the plan"""
    what = "reading and checking plans of 1,000 and of 10,000 changes"
    yield tenfold(bench, what, replayed_recovery(bench, 1_000), replayed_recovery(bench, 10_000))


def replayed_recovery(bench: Bench, changes: int) -> Trial:
    """The real engine fails and plans once. A script then replays that, in next to no time."""
    folder = bench.folder({"main.tf": inputs.fails_once_before(changes)})

    def record(name: str, arguments: str, exit_code: int = 0) -> None:
        output = bench.output([bench.engine, *arguments.split()], folder, exit_code)
        (folder / name).write_text(output)

    record("approved.log", "plan -out=approved")
    record("approved.json", "show -json approved")
    record("failure.log", "apply approved", exit_code=1)
    record("retry.log", "plan -out=retry")
    record("retry.json", "show -json retry")
    engine = bench.scripted_engine(
        f"""for last; do case $last in -out=*) out=${{last#-out=}} ;; esac; done
if cmp -s "$last" approved; then plan=approved; else plan=retry; fi
case $1-$plan in
apply-approved) sleep 0.01; printf issued > token.txt
    sed '/╷/,$d' failure.log; sed -n '/╷/,$p' failure.log >&2; exit 1 ;;
apply-retry) ;;
plan-*) cp retry "$out"; cat retry.log ;;
show-*) cat $plan.json ;;
*) exec "{bench.engine}" "$@" ;;
esac"""
    )
    command = bench.with_tfw("--verify=never", "apply", "approved", engine=engine)
    bench.output(command, folder)
    return partial(bench.time, command, folder)


ROWS: dict[str, Callable[[Bench], Iterator[Line]]] = {
    "version": version,
    "no-op": no_op,
    "own-cost": own_cost,
    "prompt": prompt,
    "recovery": recovery,
    "untouched": stacks.untouched,
    "big-state": stacks.big_state,
    "relay": relay,
    "explain": explain,
    "big-logs": big_logs,
    "approval": approval,
}
