"""The library's records and findings as the page takes them."""

from typing import Any

from curate.audit.editing import LAYOUT
from curate.audit.region_edits import outline_of
from curate.core.records import Record, Region, text_of
from curate.store.disputes import DISPUTED
from curate.store.findings import Finding

Json = dict[str, Any]


def picture_of(record: Record) -> Json:
    return {"id": record.id, "size": record.size if record.image else None}


def item_of(record: Record) -> Json:
    return picture_of(record) | {
        "file": record.file,
        "fields": record.fields,
        "typed_country": record.typed_country,
        "groups": record.groups,
        "extra": record.extra,
        "excluded": record.excluded,
    }


def region_of(region: Region) -> Json:
    return {"id": region.id, "text": region.text} | outline_of(region)._asdict()


def finding_of(finding: Finding, record: Record) -> Json:
    names = ("number", "id", "region", "kind", "field", "given", "suggested", "score", "reason", "related", "chain")
    outlines = {region.id: region.polygon for region in record.regions or ()}
    return {name: getattr(finding, name) for name in names} | {
        "polygon": finding.evidence.get("polygon") or outlines.get(finding.region) or None,
        "candidates": [value for value in finding.evidence.get("candidates", ()) if isinstance(value, str)],
        "reading": finding.evidence.get("reading") if finding.kind == DISPUTED else None,
        "acceptable": bool(finding.field and finding.suggested) or "shape" in finding.evidence,
        "editable": bool(finding.field) and finding.field not in LAYOUT,
    }


def truth_of(record: Record) -> dict[str, str]:
    text = text_of(record)
    return record.fields | ({} if text is None else {"text": text})
