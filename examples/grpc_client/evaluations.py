"""Follows an evaluation to its end over gRPC, and goes on from its cursor when the connection breaks.

    JURAT_API_KEY=... python examples/grpc_client/evaluations.py 127.0.0.1:7411 last

The message classes come with Jurat. In another language, generate them from `protos/`, or use reflection.
"""

import os
import sys
import time
from collections.abc import Iterator

import grpc

from jurat_common.v1 import evaluations_pb2 as pb

SERVICE = "/jurat.v1.EvaluationService"


class CallFailed(Exception):
    """`code` and `field` are those of the REST error, and empty when the gateway did not answer."""

    def __init__(self, failure: grpc.RpcError) -> None:
        super().__init__(failure.details())
        trailers = dict(failure.trailing_metadata() or ())
        self.status = failure.code()
        self.code = trailers.get("jurat-error-code", "")
        self.field = trailers.get("jurat-error-field-bin", b"").decode()


class Evaluations:
    def __init__(self, channel: grpc.Channel, api_key: str, *, retries: int = 5, pause_s: float = 1) -> None:
        self._metadata = (("authorization", f"Bearer {api_key}"),)
        self._retries = retries
        self._pause_s = pause_s
        self._get = channel.unary_unary(
            f"{SERVICE}/GetEvaluation", pb.GetEvaluationRequest.SerializeToString, pb.GetEvaluationResponse.FromString
        )
        self._watch = channel.unary_stream(
            f"{SERVICE}/WatchEvaluation",
            pb.WatchEvaluationRequest.SerializeToString,
            pb.WatchEvaluationResponse.FromString,
        )

    def get(self, evaluation_id: str) -> pb.Evaluation:
        try:
            return self._get(pb.GetEvaluationRequest(id=evaluation_id), timeout=30, metadata=self._metadata).evaluation
        except grpc.RpcError as failure:
            raise CallFailed(failure) from failure

    def watch(self, evaluation_id: str) -> Iterator[pb.Evaluation]:
        """Each state of the evaluation. The last is the ended one."""
        cursor, failures = "", 0
        while True:
            try:
                request = pb.WatchEvaluationRequest(id=evaluation_id, cursor=cursor)
                for update in self._watch(request, metadata=self._metadata):
                    # `last` may name another evaluation by the time of a retry.
                    evaluation_id, cursor, failures = update.evaluation.id, update.cursor, 0
                    yield update.evaluation
                return
            except grpc.RpcError as failure:
                failures += 1
                if failure.code() is not grpc.StatusCode.UNAVAILABLE or failures > self._retries:
                    raise CallFailed(failure) from failure
                time.sleep(self._pause_s)


def main(address: str = "127.0.0.1:7411", evaluation_id: str = "last") -> int:
    with grpc.insecure_channel(address) as channel:
        try:
            for evaluation in Evaluations(channel, os.environ.get("JURAT_API_KEY", "")).watch(evaluation_id):
                print(f"{evaluation.id} {evaluation.status}: {evaluation.counts.passed} of {evaluation.total} passed")
        except CallFailed as failure:
            print(f"error: {failure}", file=sys.stderr)
            return 2
    return {"passed": 0, "failed": 1}.get(evaluation.status, 2)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
