from .audit.decisions import Accepted, accept, dismiss, mend
from .audit.running import Audit
from .cleaning import finish
from .cleaning.finishing import Finished
from .core.errors import BadRows, Busy, CheckFailed, Conflict, CurateError, Problem
from .core.records import Record, Region
from .core.text import Normalization
from .duplicates import decide_pair, duplicate_pairs
from .duplicates.pairs import Pair
from .exporting import Exported, export
from .imaging.picture import Picture
from .notebook.datasets import Dataset, UnitCV, datasets
from .notebook.frames import Gallery, apply_frame, gallery, import_frame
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
from .splits.catalog import Split
from .splits.making import Update
from .splits.summary import Summary
from .store import Store
from .store.answers import Answer, list_answers
from .store.decisions import reopen
from .store.findings import Finding
from .store.history import Change, Difference, Event, diff, item_log, log, tag
from .store.listing import findings_frame, list_findings
from .store.overview import ItemDetails, Status, describe, status
from .store.purge import Purge, plan_purge, purge
from .store.undo import undo
from .store.upkeep import Checkup, Relinking, backup, check, relink
from .style.likeness import Likeness, likeness
from .truth.aliases import Respelling, add_alias, remove_alias
from .truth.corrections import Corrected, apply, correct, exclude, rename, restore
from .truth.error_estimates import ErrorEstimate, estimate_error
from .truth.importing import import_records, import_truth
from .truth.importing.commit import ImportResult
from .truth.spot_checks import estimate
from .views import augment
from .views.stored import Augmented

__all__ = [
    "Accepted",
    "Answer",
    "Audit",
    "Augmented",
    "BadRows",
    "Busy",
    "Change",
    "CheckFailed",
    "Checkup",
    "Conflict",
    "Corrected",
    "CurateError",
    "Dataset",
    "Difference",
    "ErrorEstimate",
    "Event",
    "Exported",
    "Finding",
    "Finished",
    "Gallery",
    "ImportResult",
    "ItemDetails",
    "Likeness",
    "Normalization",
    "Pair",
    "Picture",
    "Problem",
    "Purge",
    "Record",
    "Region",
    "Relinking",
    "Respelling",
    "Split",
    "Status",
    "Store",
    "Summary",
    "UnitCV",
    "Update",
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
    "estimate",
    "estimate_error",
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
    "likeness",
    "list_answers",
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
