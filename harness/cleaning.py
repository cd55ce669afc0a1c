"""Import, audit and the user's table back with suggestions, in one step and with no store to keep."""

from collections.abc import Mapping
from pathlib import Path

from curate.audit.running import Audit
from curate.cleaning import write_doubts
from curate.cleaning.sheet import Sheet
from curate.core.errors import as_sentences
from curate.core.files import as_private_as
from curate.core.temporary import temporary_folder
from curate.store import Store
from curate.truth.importing import import_truth
from harness.checks import audit


def clean(
    truth: str | Path,
    out: str | Path,
    *,
    images: str | Path | None = None,
    columns: Mapping[str, str] | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Audit:
    """Copy the table `truth` to `out`, with columns of findings. Mark it, then call `curate.finish`."""
    table = Sheet.read(truth, columns=columns, encoding=encoding, sheet=sheet)
    table.require_writable(Path(out))
    with temporary_folder() as folder, Store(Path(folder, "curate.db"), create=True) as store:
        import_truth(store, truth, images=images, columns=columns, encoding=encoding, sheet=sheet, link=True)
        result = audit(store)
        result.notes.extend(as_sentences(table.table.notes))
        with as_private_as(Path(truth)):
            write_doubts(table, store, result.findings, Path(out))
    return result
