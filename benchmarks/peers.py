"""Jurat beside the two fastest peers, timed by the peer kit in `../shared/peers` against its stand-in judge."""

import argparse
import json
import shlex
import shutil
import statistics
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measure import JURAT, Table, clean_environment, verdict
from benchmarks.workloads import write_suite

KIT = Path(__file__).resolve().parents[2] / "shared/peers"
PEERS = ("promptfoo", "deepeval")
CASES = {"cold": 1, "small": 1_000, "latency": 1_000, "large": 10_000}
TIMES_AS_FAST = {"cold": 1, "small": 3, "latency": 2, "large": 3}
LONGEST_SPAN_S = 1.1 * 6.0


def kit(workload, *target, cwd=None):
    env = clean_environment()
    env["PATH"] = f"{Path(sys.executable).parent}:{env['PATH']}"
    command = [sys.executable, KIT / "run.py", "--workload", workload, *target]
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
    result = json.loads(done.stdout or "{}")
    if done.returncode or result["judge_calls"] != result["expected_calls"]:
        sys.exit(f"{target} did not complete {workload}: {done.stdout}\n{done.stderr[-2000:]}")
    return result


def time_jurat(workload, folder):
    spec = json.loads((KIT / "drivers/workload.json").read_text())
    shutil.rmtree(folder, ignore_errors=True)
    suite = write_suite(folder, CASES[workload], request=spec["case"], criteria=list(spec["criteria"].values()))
    run = shlex.join([JURAT, "run", suite.name, "--judge", f"openai:{spec['model']}"])
    # As many cases at once as the peers are given: a third of the calls in flight.
    limits = "--judge-concurrency $BENCH_IN_FLIGHT --concurrency $((BENCH_IN_FLIGHT / 3))"
    return kit(workload, "--command", f"{run} {limits}", cwd=folder)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", default=list(CASES))
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--peers", nargs="*", default=PEERS)
    args = parser.parse_args()
    if not KIT.is_dir():
        print("The peers are skipped: ../shared is absent.")
        return

    table = Table("workload", "Jurat", *args.peers, "times as fast", "target", "Jurat's CPU")
    for workload in args.workloads:
        with TemporaryDirectory() as scratch:
            rounds = [
                [time_jurat(workload, Path(scratch, "run")), *(kit(workload, "--peer", peer) for peer in args.peers)]
                for _ in range(args.runs)
            ]
        own, *others = (statistics.median(run["wall_s"] for run in runs) for runs in zip(*rounds, strict=True))
        ratio, target = min(others, default=0) / own, TIMES_AS_FAST[workload]
        cpu = statistics.median(runs[0]["cpu_s"] for runs in rounds)
        against = [f"{ratio:.2f}", f"{target}: {verdict(ratio >= target)}"] if others else ["", ""]
        table.row(workload, *(f"{seconds:.2f} s" for seconds in (own, *others)), *against, f"{cpu:.2f} s")
        if workload == "latency":
            span = statistics.median(runs[0]["last_call_s"] - runs[0]["first_call_s"] for runs in rounds)
            met = f"{LONGEST_SPAN_S:.1f} s: {verdict(span <= LONGEST_SPAN_S)}"
            table.row("latency, first to last call", f"{span:.2f} s", *[""] * (len(others) + 1), met, "")


if __name__ == "__main__":
    main()
