"""Libraries that only some users need, and that the default install leaves out."""

from importlib import import_module
from typing import Any

from curate.core.errors import CurateError

EXTRAS = {"distributed": "dask", "pandas": "notebook", "pyarrow": "parquet", "torch": "torch"}
"""By the name that is imported, the extra in `pyproject.toml` that installs it."""


def optional(module: str, purpose: str) -> Any:
    """The module, or an error that says how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        library = module.partition(".")[0]
        raise CurateError(
            f"{purpose} needs {library}: install curate-ocr with its `{EXTRAS[library]}` extra."
        ) from error
