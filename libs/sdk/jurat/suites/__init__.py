"""Loads suites from files and from Python, ready to be uploaded and run."""

from jurat.suites.loaded import LoadedApp, LoadedSuite
from jurat.suites.loading import load, prepare
from jurat.suites.plans import Plan, PlannedCase, PlannedStep

__all__ = ["DEFAULT_FILE", "LoadedApp", "LoadedSuite", "Plan", "PlannedCase", "PlannedStep", "load", "prepare"]

# What `jurat init` writes, and what `jurat run` looks for when it is given no file.
DEFAULT_FILE = "jurat.yaml"
