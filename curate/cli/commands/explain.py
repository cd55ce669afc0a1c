from typing import Any

import click

from curate.cli import options
from curate.cli.output import note, print_json, print_table, say, suggest


@click.command("explain", epilog=options.example("curate explain POR02174", "curate explain POR02174 --model base"))
@click.argument("item_id", metavar="ID")
@click.option("--model", help="Default: the newest one that knows countries, or else `pretrained`.")
@options.as_json
def command(item_id: str, model: str | None, as_json: bool) -> None:
    """Show why a piece of mail is routed where it is.

    Weights are natural logs: a country that leads another by 2.3 is ten times as likely.
    """
    from curate.countries import name_of
    from harness.models.explanation import explain_item

    item = explain_item(options.open_store(), item_id, model)
    if as_json:
        print_json(item)
        return
    found = item.explanation
    verdict = "rejected" if found.rejected else "accepted"
    verdict += f", since {found.rejection}" if found.rejection else ""
    say(f"{item.id} goes to {found.country} ({name_of(found.country)}): {found.confidence:.1%}, {verdict}.")
    say(f"Why: {found.reason}.")
    say(f"Given: {item.given or 'nothing'}. Model: {item.model}.")
    if found.text:
        say("\n" + "\n".join(f"  {line}" for line in found.text.splitlines()))
    _blocks(found.stages["mail"])
    if name := found.stages["mail"].get("name"):
        (first, of_first), (last, of_last) = name["first"], name["last"]
        say(
            f"\nThe name is in {'cursive' if name['cursive'] else 'print'}, from {first} ({of_first:.0%}) to "
            f"{last} ({of_last:.0%}). Its length is {name['lengths'][0]} by the parser, {name['lengths'][1]} by "
            f"the word recognizer and {name['lengths'][2]} by the character recognizer."
        )
    blank = [None] * len(found.countries)
    for title, rows in (("evidence", found.terms), ("Naive Bayes feature", found.features)):
        say()
        table = [[row.description, row.value, *(row.weights or blank)] for row in rows]
        table += [["probability", None, *found.chances]] if rows is found.terms else []
        print_table([title, "value", *found.countries], table)
    if item.seen:
        note(f"This is not an independent opinion: {item.seen}.")
    if item.model == "pretrained":
        note("Features have no weights until a model is trained.")
        suggest("train", "NAME")
    else:
        suggest("show", item.id)


def _blocks(mail: dict[str, Any]) -> None:
    if mail.get("block_given"):
        say("\nThe destination is the block that was drawn on the piece.")
    if not mail.get("blocks"):
        return
    say(f"\nThe first block is the destination: {mail['block_confidence']:.1%}. The others have no say in the country.")
    rows = [
        [
            f"{number}: {block['style']}, {block['place']}" + ", turned" * bool(block["turns"]),
            block["probability"],
            block["layout"],
            block["wording"],
            "; ".join(f"{cue} {weight:+.1f}" for cue, weight in block["cues"].items()),
            "(not read)" if block["text"] is None else block["text"].replace("\n", " / "),
        ]
        for number, block in enumerate(mail["blocks"], 1)
    ]
    print_table(["block", "probability", "layout", "wording", "why", "text"], rows)
