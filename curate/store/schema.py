"""The store's tables. Its triggers, and the statements that create it, are in `migrations/`."""

from typing import Any

from sqlalchemy import (
    JSON,
    Boolean,
    CheckConstraint,
    Column,
    Float,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
    text,
)

metadata = MetaData(
    naming_convention={
        "ix": "ix_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_name)s",
        "ck": "ck_%(table_name)s_%(constraint_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "pk": "pk_%(table_name)s",
    }
)


_SOURCES = "source IN ('file', 'person', 'model', 'consensus')"


def _key() -> Column[int]:
    return Column("id", Integer, primary_key=True)


def _required(name: str, kind: Any = Text, **options: Any) -> Column[Any]:
    return Column(name, kind, nullable=False, **options)


def _part_of(name: str, owner: str, **options: Any) -> Column[Any]:
    """A reference to a row that takes this one with it when it is deleted."""
    return Column(name, ForeignKey(owner, ondelete="CASCADE"), nullable=False, **options)


settings = Table(
    "settings",
    metadata,
    Column("name", Text, primary_key=True),
    _required("value", JSON),
    comment="The store's identity, and a project's choices such as country aliases and markup.",
)

files = Table(
    "files",
    metadata,
    Column("sha256", Text, primary_key=True),
    Column("path", Text),
    Column("data", LargeBinary),
    CheckConstraint("path IS NOT NULL OR data IS NOT NULL", name="copied_or_linked"),
    comment="Image and annotation files, byte for byte and once each, and where they lay. A linked one has no data.",
)

images = Table(
    "images",
    metadata,
    Column("key", Text, primary_key=True),
    _part_of("file", "files.sha256", index=True),
    _required("page", Integer),
    _required("width", Integer),
    _required("height", Integer),
    sqlite_with_rowid=False,
    comment="Each page of each image file, with its upright size.",
)

changes = Table(
    "changes",
    metadata,
    _key(),
    _required("at"),
    _required("who"),
    _required("why"),
    _required("source"),
    Column("undoes", ForeignKey("changes.id")),
    _required("cells", Integer),
    _required("details", JSON),
    _required("answers", Integer, server_default=text("0")),
    CheckConstraint(_SOURCES, name="source"),
    comment="Change sets. The id of the latest is the truth's version.",
)

tags = Table(
    "tags",
    metadata,
    Column("name", Text, primary_key=True),
    _required("version", Integer),
    comment="Names for versions.",
)

items = Table(
    "items",
    metadata,
    Column("key", Integer, primary_key=True),
    _required("id", unique=True),
    Column("created", ForeignKey("changes.id"), nullable=False),
    comment="Originals. Everything about one is in `facts`.",
)

fields = Table(
    "fields",
    metadata,
    Column("name", Text, primary_key=True),
    _required("kind"),
    _required("position", Integer),
    CheckConstraint("kind IN ('truth', 'group', 'extra', 'system')", name="kind"),
    sqlite_with_rowid=False,
    comment="The fields in use.",
)

facts = Table(
    "facts",
    metadata,
    _part_of("item", "items.key", primary_key=True),
    Column("region", Text, primary_key=True),
    Column("field", ForeignKey("fields.name"), primary_key=True),
    Column("change", ForeignKey("changes.id"), primary_key=True, index=True),
    Column("value", Text),
    Column("typed", Text),
    _required("source"),
    CheckConstraint(_SOURCES, name="source"),
    sqlite_with_rowid=False,
    comment="Every value that each field of each item and region has had. Rows are only ever added.",
)

annotators = Table(
    "annotators",
    metadata,
    _key(),
    _required("name", unique=True),
    comment="Everyone who has given an answer.",
)

answers = Table(
    "answers",
    metadata,
    _part_of("item", "items.key", primary_key=True),
    Column("region", Text, primary_key=True),
    Column("field", ForeignKey("fields.name"), primary_key=True),
    Column("annotator", ForeignKey("annotators.id"), primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("change", ForeignKey("changes.id"), primary_key=True, index=True),
    Column("value", Text),
    Column("given", ForeignKey("changes.id"), nullable=False),
    CheckConstraint("kind IN ('file', 'review', 'blind')", name="kind"),
    sqlite_with_rowid=False,
    comment="Every answer that each annotator has given for each cell. Rows are only ever added, and one with no value "
    "withdraws an answer. `given` is the change set that first had it, before any undo or rename.",
)

tallies = Table(
    "tallies",
    metadata,
    Column("field", Text, primary_key=True),
    Column("value", Text, primary_key=True),
    _required("count", Integer),
    sqlite_with_rowid=False,
    comment="How many items hold each group and class today, so that counting needs no scan.",
)

splits = Table(
    "splits",
    metadata,
    _key(),
    _required("name", unique=True),
    _required("at"),
    _required("version", Integer),
    _required("details", JSON),
    comment="Splits, with the settings that made them.",
)

placements = Table(
    "placements",
    metadata,
    _part_of("split", "splits.id", primary_key=True),
    _part_of("item", "items.key", primary_key=True, index=True),
    _required("part"),
    sqlite_with_rowid=False,
    comment="The one part of each original in each split.",
)

views = Table(
    "views",
    metadata,
    _key(),
    _part_of("parent", "items.key", index=True),
    Column("split", ForeignKey("splits.id", ondelete="CASCADE"), index=True),
    Column("recipe", Text),
    Column("image", ForeignKey("images.key"), index=True),
    Column("name", Text, unique=True),
    CheckConstraint("(recipe IS NULL) != (image IS NULL)", name="recipe_or_image"),
    sqlite_autoincrement=True,
    comment="Augmented views: a recipe, or a picture made elsewhere. None has a label, group or part of its own.",
)

pairs = Table(
    "pairs",
    metadata,
    _part_of("first", "images.key", primary_key=True),
    _part_of("second", "images.key", primary_key=True, index=True),
    _required("score", Float),
    _required("same", Boolean),
    Column("decided_by", Text),
    _required("details", JSON),
    CheckConstraint("first <= second", name="ordered"),
    comment="Pictures found to be scans of one piece, and people's decisions on pairs.",
)

searched = Table(
    "searched",
    metadata,
    _part_of("image", "images.key", primary_key=True),
    _required("method", Integer),
    sqlite_with_rowid=False,
    comment="Pictures that have been searched for duplicates, and by which version of the method.",
)

findings = Table(
    "findings",
    metadata,
    _key(),
    _part_of("item", "items.key"),
    _required("region"),
    _required("field"),
    _required("kind"),
    _required("related"),
    _required("check"),
    _required("given"),
    _required("suggested"),
    _required("score", Float),
    _required("reason"),
    _required("evidence", JSON),
    _required("listed", Boolean),
    _required("chain", index=True),
    _required("version", Integer),
    _required("state"),
    Column("decided_by", Text),
    Column("decided_at", Text),
    Column("change", ForeignKey("changes.id")),
    UniqueConstraint("item", "region", "field", "kind", "related"),
    CheckConstraint("score BETWEEN 0 AND 1", name="score"),
    CheckConstraint("state IN ('open', 'mended', 'dismissed')", name="state"),
    Index("ix_findings_queue", "state", "listed", "score"),
    sqlite_autoincrement=True,
    comment="What audits and imports doubt, as of a version, and what was decided.",
)

models = Table(
    "models",
    metadata,
    _key(),
    _required("name", unique=True),
    _required("at"),
    Column("split", ForeignKey("splits.id")),
    _required("version", Integer),
    _required("details", JSON),
    _required("data", LargeBinary),
    comment="Trained models. `data` is the model's file.",
)

trained_on = Table(
    "trained_on",
    metadata,
    _part_of("model", "models.id", primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("value", Text, primary_key=True),
    sqlite_with_rowid=False,
    comment="What each model saw: item ids (kind `id`), pictures (kind `image`) and groups (kind `writer`, ...).",
)

runs = Table(
    "runs",
    metadata,
    _key(),
    _required("name", unique=True),
    _required("at"),
    Column("model", ForeignKey("models.id")),
    Column("split", ForeignKey("splits.id")),
    Column("part", Text),
    _required("version", Integer),
    _required("details", JSON),
    comment="Evaluations. Scores are never stored: they are derived from the predictions and the truth.",
)

predictions = Table(
    "predictions",
    metadata,
    _part_of("run", "runs.id", primary_key=True),
    Column("oracle", Text, primary_key=True),
    _part_of("item", "items.key", primary_key=True, index=True),
    Column("text", Text),
    Column("country", Text),
    Column("label", Text),
    Column("confidence", Float),
    _required("rejected", Boolean),
    Column("details", JSON(none_as_null=True)),
    comment="What each run predicted, with regions and every stage's output. `oracle` is empty for the run itself.",
)
