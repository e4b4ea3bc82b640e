import subprocess
import sys
from pathlib import Path

from tests.support.bare_worker import BareWorker

CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,"
    "response_schema_conformance,negative_data_rejection"
)
# Generated text must not become a provider's address or a model's name, a stream has no end, and the key must last.
LEFT_OUT = "providers|models|installation|settings|progress|revoke"


def test_generated_requests_get_the_answers_that_the_document_promises(clustered, cluster):
    worker = BareWorker(clustered.client().connection)
    worker.start_evaluation()
    worker.finish_attempts()
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{cluster.url}/openapi.json"]
    command += ["--header", f"Authorization: Bearer {clustered.env['JURAT_API_KEY']}"]
    command += ["--phases=fuzzing", "--max-examples=2", "--generation-deterministic", "--no-shrink"]
    command += [f"--checks={CHECKS}", f"--exclude-path-regex={LEFT_OUT}", "--suppress-health-check=all"]

    done = subprocess.run(command, capture_output=True, text=True)

    assert done.returncode == 0, done.stdout
    assert "401 Unauthorized" not in done.stdout
