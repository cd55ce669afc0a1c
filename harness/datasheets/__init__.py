"""What a repository or a paper asks to know about a data set. It holds counts, and no text, id or person's name."""

from typing import Any

from curate.store import Store, Version
from harness.datasheets.facts import Facts, count_facts
from harness.datasheets.htr_united import to_yaml
from harness.datasheets.markdown import to_markdown
from harness.datasheets.publication import Publication

__all__ = ["Datasheet", "Publication", "datasheet"]


class Datasheet(Facts):
    """A data set's figures. `markdown()` writes them under a Hugging Face header, and `htr_united()` as YAML."""

    markdown = to_markdown
    htr_united = to_yaml


def datasheet(store: Store, *, since: Version = None, split: str | None = None, **publication: Any) -> Datasheet:
    """Describe the store for others.

    Corrections are counted `since` a tag, and by default since each value was imported. `split` picks one split to
    describe, in place of all. The rest are the fields of `Publication`, such as `title`, `license` and `citation`.
    """
    return Datasheet(**vars(count_facts(store, Publication(**publication), since, split)))
