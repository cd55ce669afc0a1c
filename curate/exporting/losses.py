"""Counting what a format cannot hold."""

from collections import Counter
from collections.abc import Set

from curate.core.records import Record

_PLURALS = {"country": "countries", "label": "labels", "text": "texts of whole items"}


def count_losses(record: Record, holds: Set[str], lost: Counter[str]) -> None:
    """Groups are not counted for a folder, whose manifest has them."""
    for field, name in _PLURALS.items():
        # A crop's text becomes a region, and a country becomes the class where there is no label.
        as_region = field == "text" and "regions" in holds and record.regions is None
        as_class = field == "country" and holds == {"label"} and "label" not in record.fields
        if field in record.fields and not (field in holds or as_region or as_class):
            lost[name] += 1
    if record.typed_country and "country" not in record.fields and "typed countries" not in holds:
        lost["spellings that name no one country"] += 1
    if record.extra and "kept columns" not in holds:
        lost["values in kept columns"] += len(record.extra)
    if record.vector and "vector" not in holds:
        lost["feature vectors"] += 1
    if not record.regions:
        return
    if "regions" not in holds:
        lost["outlines of regions"] += len(record.regions)
        return
    for region in record.regions:
        marks = {
            "baselines": (region.baseline, "baselines"),
            "region types": (region.attributes.get("type"), "region types"),
            "script": (region.attributes.get("script"), "scripts of regions"),
            "difficult": (region.attributes.get("difficult"), "marks of difficult regions"),
        }
        lost.update(name for held, (present, name) in marks.items() if present and held not in holds)
