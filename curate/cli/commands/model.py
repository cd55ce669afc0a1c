from pathlib import Path

import click

from curate.cli import options
from curate.cli.output import print_json, print_table, say, suggest


@click.group("model", epilog=options.example("curate model list", "curate model save first first.safetensors"))
def command() -> None:
    """List, inspect, save, load and delete trained models."""


@command.command("list", epilog=options.example("curate model list"))
@options.as_json
def list_(as_json: bool) -> None:
    """List the store's models, oldest first."""
    from harness.models import list_models

    models = list_models(options.open_store())
    if as_json:
        print_json({"models": models})
    elif models:
        facts = ("pipeline", "kind", "split", "items")
        rows = ([model.name, *map(model.details.get, facts), model.version, model.at] for model in models)
        print_table(["model", *facts, "version", "at"], rows)
        suggest("model", "show", models[-1].name)
    else:
        say("No models yet.")
        suggest("train", "first")


@command.command(epilog=options.example("curate model show first", "curate model show first.safetensors --json"))
@click.argument("name", metavar="NAME|FILE")
@options.as_json
def show(name: str, as_json: bool) -> None:
    """Show a model's training data, library versions and training results."""
    from harness.models.plugins import trained_model
    from harness.models.summary import describe

    model = trained_model(name, options.open_store)
    if as_json:
        print_json(model.details | {"trained_on": model.trained_on})
        return
    say("\n".join(describe(model.details)))
    say("It saw: " + ", ".join(f"{kind} {len(values):,}" for kind, values in model.trained_on.items()) + ".")
    say("Libraries: " + ", ".join(f"{a} {b}" for a, b in model.details.get("libraries", {}).items()) + ".")
    suggest("read", "--model", name, "IMAGES")


@command.command(epilog=options.example("curate model save first first.safetensors"))
@click.argument("name")
@click.argument("file", type=options.OUTPUT)
def save(name: str, file: Path) -> None:
    """Save a model as one file, which works without the store.

    The file holds fragments of the training texts, and the ids and groups of the training items.
    """
    from harness.models import load_model, save_model

    save_model(load_model(options.open_store(), name), file)
    say(f"Saved {name} to {file}.")
    suggest("read", "--model", file, "IMAGES")


@command.command(epilog=options.example("curate model load theirs first.safetensors"))
@click.argument("name")
@click.argument("file", type=options.PATH)
@click.option("--replace", is_flag=True, help="Replace a model of this name, unless a run uses it.")
def load(name: str, file: Path, replace: bool) -> None:
    """Load a model file into this store, as NAME."""
    from harness.models import add_model, open_model

    add_model(options.open_store(), name, open_model(file), replace=replace)
    say(f"Loaded {file} as {name}.")
    suggest("eval", name, "--model", name)


@command.command(epilog=options.example("curate model delete draft"))
@click.argument("name")
def delete(name: str) -> None:
    """Delete a model that no run uses."""
    from harness.models import delete_model

    delete_model(options.open_store(), name)
    say(f"Deleted {name}.")
    suggest("model", "list")
