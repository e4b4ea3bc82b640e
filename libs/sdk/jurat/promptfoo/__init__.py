"""Converts a promptfoo config into suites. Nothing in the config is executed, and nothing is fetched."""

from jurat.promptfoo.conversion import Imported, Variant, import_config
from jurat.promptfoo.sources import Remark

__all__ = ["Imported", "Remark", "Variant", "import_config"]
