"""Runs PostgreSQL, NATS and the five services on this machine until Ctrl-C. The data goes with them."""

import argparse
import os
import signal
import sys
import tempfile
import threading
from contextlib import ExitStack, closing

from tests.support.cluster import Cluster
from tests.support.servers import NatsServer, PostgresServer


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=7410, help="the gateway's port; gRPC takes the next")
    parser.add_argument("--judges", type=int, default=1, help="replicas of the judge")
    parser.add_argument("--schedulers", type=int, default=1, help="replicas of the scheduler")
    options = parser.parse_args()

    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: stopping.set())

    with ExitStack() as stack:
        logs = stack.enter_context(tempfile.TemporaryDirectory(prefix="jurat-cluster-"))
        postgres = stack.enter_context(closing(PostgresServer(durable=True)))
        nats = stack.enter_context(closing(NatsServer()))
        cluster = Cluster(
            postgres.new_database(),
            nats.url,
            logs,
            env={"JURAT_ADMIN_KEY": key} if (key := os.environ.get("JURAT_ADMIN_KEY")) else {},
            replicas={"judge": options.judges, "scheduler": options.schedulers},
            port=options.port,
        )
        stack.enter_context(cluster)
        try:
            cluster.migrate()
            cluster.start()
        except AssertionError as failure:
            print(f"The cluster did not start: {failure}", file=sys.stderr)
            return 2
        print(f"The cluster is ready. Logs are in {logs}; Ctrl-C stops it and removes its data.")
        print(f"Sign in: {cluster.url}/signin#key={cluster.admin_key}")
        print(f"  export JURAT_URL={cluster.url} JURAT_API_KEY={cluster.admin_key}")
        print(f"PostgreSQL: {cluster.env['JURAT_DATABASE_URL']}\nNATS: {nats.url}", flush=True)
        stopping.wait()
        cluster.stop()
    print("The cluster has stopped.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
