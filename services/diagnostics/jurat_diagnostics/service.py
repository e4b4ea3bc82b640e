"""Occurrences and their groups; facts, clusters and guidelines."""

from jurat_common.runtime import Runtime, Service


def create(runtime: Runtime) -> Service:
    return Service(handlers=[])
