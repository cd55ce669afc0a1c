from .audit.decisions import accept, dismiss, mend
from .cleaning import finish
from .core.errors import BadRows, Busy, CheckFailed, Conflict, CurateError
from .core.records import Record, Region
from .duplicates import decide_pair, duplicate_pairs
from .exporting import export
from .notebook.datasets import UnitCV, datasets
from .notebook.frames import apply_frame, gallery, import_frame
from .parallel import workers
from .splits import (
    delete_split,
    describe_split,
    extend_split,
    import_split,
    list_splits,
    make_split,
    nearest_split,
    parts_of,
    repair_split,
)
from .store import Store
from .store.decisions import reopen
from .store.findings import Finding
from .store.history import diff, item_log, log, tag
from .store.listing import findings_frame, list_findings
from .store.overview import describe, status
from .store.purge import plan_purge, purge
from .store.undo import undo
from .store.upkeep import backup, check, relink
from .truth.aliases import add_alias, remove_alias
from .truth.corrections import apply, correct, exclude, rename, restore
from .truth.importing import import_records, import_truth
from .views import augment

__all__ = [
    "BadRows",
    "Busy",
    "CheckFailed",
    "Conflict",
    "CurateError",
    "Finding",
    "Record",
    "Region",
    "Store",
    "UnitCV",
    "accept",
    "add_alias",
    "apply",
    "apply_frame",
    "augment",
    "backup",
    "check",
    "correct",
    "datasets",
    "decide_pair",
    "delete_split",
    "describe",
    "describe_split",
    "diff",
    "dismiss",
    "duplicate_pairs",
    "exclude",
    "export",
    "extend_split",
    "findings_frame",
    "finish",
    "gallery",
    "import_frame",
    "import_records",
    "import_split",
    "import_truth",
    "item_log",
    "list_findings",
    "list_splits",
    "log",
    "make_split",
    "mend",
    "nearest_split",
    "parts_of",
    "plan_purge",
    "purge",
    "relink",
    "remove_alias",
    "rename",
    "reopen",
    "repair_split",
    "restore",
    "status",
    "tag",
    "undo",
    "workers",
]
