"""How much sooner four judge processes finish an evaluation than one, on a local cluster.

Each process may have 16 calls in flight to a stand-in judge that takes 500 ms. The time is that of the whole
`jurat run` command. Each cluster first runs a short evaluation, so that its judges have loaded the vendor's SDK.

    python -m benchmarks.judge_scaling [--cases N]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from tests.support.cluster import JURAT, Cluster
from tests.support.servers import NatsServer, PostgresServer
from tests.support.standin import StandIn

DELAY_S = 0.5
CALLS_PER_JUDGE = 16
JUDGES = 4
TARGET = 3.6


def evaluate(cluster, vendor, name, cases):
    """The seconds that the command took."""
    rows = [{"input": f"{name} question {number}", "answer": f"Answer {number}."} for number in range(cases)]
    suite = cluster.folder / f"{name}.json"
    suite.write_text(json.dumps({"id": name, "criteria": ["Answers the question."], "cases": rows}))
    vendor.reset()
    vendor.delay = DELAY_S
    command = [JURAT, "run", suite, "--json", "--judge", "openai", "--judge-concurrency", str(JUDGES * CALLS_PER_JUDGE)]
    env = os.environ | {"JURAT_URL": cluster.url, "JURAT_API_KEY": cluster.admin_key}
    started = time.monotonic()
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    seconds = time.monotonic() - started
    if done.returncode or not json.loads(done.stdout)["counts"]["passed"] == len(vendor.calls) == cases:
        sys.exit(f"not every case passed on one call:\n{done.stdout[:2000]}\n{done.stderr}")
    return seconds


def measure(judges, cases):
    with (
        tempfile.TemporaryDirectory(prefix="jurat-scaling-") as folder,
        closing(PostgresServer(durable=True)) as postgres,
        closing(NatsServer()) as nats,
        closing(StandIn()) as vendor,
    ):
        env = vendor.env() | {"JURAT_JUDGE_MAX_CALLS": str(CALLS_PER_JUDGE)}
        with Cluster(postgres.new_database(), nats.url, Path(folder), env=env, replicas={"judge": judges}) as cluster:
            cluster.migrate()
            cluster.start()
            evaluate(cluster, vendor, "warm-up", 2 * judges * CALLS_PER_JUDGE)
            seconds = evaluate(cluster, vendor, "measured", cases)
        floor = cases * DELAY_S / (judges * CALLS_PER_JUDGE)
        print(f"judges: {judges}  {seconds:.1f} s (the vendor alone: {floor:.1f} s)  most calls at once: {vendor.peak}")
        if vendor.peak > judges * CALLS_PER_JUDGE:
            sys.exit("the judges went past their limit of calls")
        return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--cases", type=int, default=2560)
    cases = parser.parse_args().cases
    print(f"{cases:,} verdicts of {DELAY_S * 1000:.0f} ms, at most {CALLS_PER_JUDGE} at once in each judge", flush=True)
    ratio = measure(1, cases) / measure(JUDGES, cases)
    print(f"{JUDGES} judges are {ratio:.2f} times as fast as one (target: at least {TARGET})")
    sys.exit(0 if ratio >= TARGET else "the target is missed")


if __name__ == "__main__":
    main()
