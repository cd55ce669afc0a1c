from pathlib import Path

import click

from curate.cli import options, results
from curate.cli.output import count, note, print_json, say, suggest


@click.command(
    "pack",
    epilog=options.example("curate pack base --out gate.json", "curate pack base --out gate.json.gz --redact"),
)
@click.argument("base")
@click.option("--out", type=options.OUTPUT, required=True, help="The pack: JSON, compressed if the name ends in .gz.")
@results.slices
@results.config
@results.redact
@options.as_json
def command(base: str, out: Path, slices: tuple[str, ...], config: Path | None, redact: bool, as_json: bool) -> None:
    """Save a run and its truth as one file, so that `eval` and `compare` work in CI without a store.

    The pack holds no images. `compare` can slice it by any group, class or audit note. To slice by a filter, name
    the filter here or in [tool.curate]. A redacted pack holds no text, so only countries, labels and detection are
    checked.
    """
    from harness.evaluation import Gate, write_pack
    from harness.evaluation.runs.catalog import load_run

    wanted = [*Gate.from_config(config).slices, *(name.strip() for name in slices)]
    truth = write_pack(store := options.open_store(), base, out, slices=wanted, redact=redact)
    if gone := len(load_run(store, base, stages=False).ids) - len(truth.ids):
        note(
            "Left out, since they are now excluded or share a unit with the model's training data: "
            f"{count(gone, 'item')}."
        )
    items, units, size = len(truth.ids), len(set(truth.units)), out.stat().st_size
    if as_json:
        print_json({"pack": out, "baseline": base, "items": items, "units": units, "bytes": size})
    else:
        say(f"Froze {base} on {count(items, 'item')} in {count(units, 'unit')} into {out} ({size / 1000:,.0f} kB).")
    suggest("eval", "new", "--pack", out, "--predictions", "PATH")
