"""The judge service: it asks vendors for verdicts, completions and embeddings, and keeps no state."""

from jurat_common.runtime import Runtime, Service


def create(runtime: Runtime) -> Service:
    return Service(handlers=[])
