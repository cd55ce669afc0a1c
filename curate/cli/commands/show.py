from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from curate.cli import options
from curate.cli.output import print_json, print_table, say
from curate.core.errors import CurateError

if TYPE_CHECKING:
    from curate.core.records import Region

SET_BY = {
    "person": "  [set by a person]",
    "model": "  [set by a model, not reviewed]",
    "consensus": "  [set by consensus]",
}


@click.command("show", epilog=options.example("curate show POR02174", "curate show POR02174 --image piece.png"))
@click.argument("item_id", metavar="ID")
@click.option("--all", "everything", is_flag=True, help="List words and characters too, not only lines.")
@click.option("--image", type=options.PATH, help="Save its image, upright, as PNG.")
@options.as_json
def command(item_id: str, everything: bool, image: Path | None, as_json: bool) -> None:
    """Show an item: its truth, groups, regions, answers, parts and findings."""
    from curate.core.records import lines_of
    from curate.store.overview import describe

    store = options.open_store()
    item_id, region_id = store.item_and_region(item_id)
    details = describe(store, item_id)
    record = details.record
    regions = [region for region in record.regions or () if region_id in ("", region.id, region.parent)]
    if region_id and not regions:
        raise CurateError(f"There is no region {region_id!r} in {item_id}.")
    if image:
        from curate.core.files import written_aside
        from curate.imaging.decode import decode

        if record.image is None:
            raise CurateError(f"{item_id} has no image.")
        if image.exists():
            raise CurateError(f"{image} exists already. Choose another name.")
        picture = store.picture(record.image)
        with written_aside(image) as draft:
            decode(picture.data, picture.page).save(draft, "PNG")
    if as_json:
        print_json(details)
        return

    values = {"id": record.id, "file": record.file, "size": "{} × {}".format(*record.size) if record.size else ""}
    values |= record.groups | record.fields
    if record.typed_country not in ("", record.fields.get("country")):
        values["country"] = f"{record.fields.get('country', 'unknown')} (typed as {record.typed_country})"
    for name, source in details.sources.items():
        values[name] += SET_BY.get(source, "")
    values |= record.extra | {"vector": " ".join(record.vector), "views": str(details.views or "")}
    values["parts"] = ", ".join(f"{split}: {part}" for split, part in details.parts.items())
    values["excluded"] = "" if record.excluded is None else record.excluded or "yes"
    for name, value in values.items():
        if value or name == "text":
            say(f"{name:<9} {value}")
    if regions:
        lines = [] if everything or region_id else lines_of(regions)
        say()
        shown = lines or [(region, region.text or "") for region in regions]
        print_table(["region", "kind", "box", "text"], [(r.id, r.kind, _box(r), text) for r, text in shown])
    if answers := [answer for answer in details.answers if region_id in ("", answer.region)]:
        say()
        print_table(
            ["annotator", "kind", "region", "field", "answer"],
            [(a.annotator, a.kind, a.region, a.field, a.value) for a in answers],
        )
    if details.findings:
        say()
        rows = [(f.kind, f.region, f.suggested, f.score, f.reason) for f in details.findings]
        print_table(["finding", "region", "suggested", "score", "reason"], rows)


def _box(region: Region) -> str:
    from curate.core.geometry import bounds

    return ",".join(f"{edge:.0f}" for edge in bounds(region.polygon)) if region.polygon else ""
