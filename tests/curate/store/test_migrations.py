import json
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

import curate
from curate.core.files import shipped
from curate.store import Store, database, schema
from curate.store.upkeep import schema_of

FROZEN = sorted(Path(__file__).with_name("formats").glob("*.db"))


def test_the_migrations_make_the_tables_that_the_code_expects(store):
    with store.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []


def test_every_format_has_a_frozen_store():
    revisions = sorted(path.name[:4] for path in shipped("migrations").glob("versions/*.py"))
    assert [path.stem for path in FROZEN] == revisions
    assert revisions[-1] == database.FORMAT


@pytest.mark.parametrize("frozen", FROZEN, ids=lambda path: path.stem)
def test_a_frozen_store_opens_whole_and_takes_writes(frozen, store, tmp_path):
    with Store(shutil.copy(frozen, tmp_path / "old.db")) as old:
        assert schema_of(old) == schema_of(store)
        assert old.record("m00001").fields["country"] == "AT"
        assert old.record("m00001", at="imported").fields.get("country") != "AT"
        assert old.picture(old.record("m00001").image).gray().ndim == 2
        status = curate.status(old)
        assert (status.splits, status.runs, status.excluded) == (["main"], ["first"], 1)
        assert status.views
        curate.correct(old, "m00002", {"country": "DE"})
        assert curate.check(old).faults == []


def rows_in(path, like=None):
    """Every row of every table, in the columns that the store `like` has."""
    with closing(sqlite3.connect(like or path)) as shape, closing(sqlite3.connect(path)) as raw:
        tables = shape.execute("SELECT name FROM sqlite_master WHERE type = 'table' AND name != 'alembic_version'")
        names = {name: [f'"{row[1]}"' for row in shape.execute(f"PRAGMA table_info({name})")] for (name,) in tables}
        return {name: raw.execute(f"SELECT {', '.join(own)} FROM {name}").fetchall() for name, own in names.items()}


@pytest.mark.parametrize("frozen", FROZEN, ids=lambda path: path.stem)
def test_every_row_of_every_table_outlasts_the_migration(frozen, cli, tmp_path):
    """0001.db was written by the first release, with a model, a run, views, pairs, an undo and a purge."""
    before = rows_in(frozen)
    assert all(before.values())
    path = shutil.copy(frozen, tmp_path / "curate.db")
    assert ("Upgraded" in cli("status").stderr) == (frozen.stem != database.FORMAT)
    assert rows_in(path, like=frozen) == before
    assert [rows_in(copy) for copy in tmp_path.glob("*.bak")] == [before] * (frozen.stem != database.FORMAT)
    assert json.loads(cli("report", "first", "--json").stdout)["label_accuracy"] >= 0
    cli("eval", "second", "--model", "tiny")
    cli("undo", "3")
    cli("check")


def test_an_older_store_that_cannot_be_written_is_read_through_a_copy(tmp_path, monkeypatch):
    path = shutil.copy(FROZEN[0], tmp_path / "old.db")
    # The tests may run as a user whom permissions do not bind.
    monkeypatch.setattr("os.access", lambda _, mode, **__: mode != os.W_OK)
    with Store(path) as old:
        assert old.record("m00001").fields["country"] == "AT"
        assert curate.status(old).answers == {}
        with pytest.raises(curate.CurateError, match="permissions"):
            curate.correct(old, "m00002", {"country": "DE"})
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_bytes() == FROZEN[0].read_bytes()


@pytest.fixture
def next_format(tmp_path, monkeypatch):
    """Adds a migration with the given body."""

    def add(body):
        folder = shutil.copytree(shipped("migrations"), tmp_path / "100% new", dirs_exist_ok=True)
        header = "import sqlalchemy as sa\nfrom alembic import op\nrevision = 'next'\n"
        (folder / "versions/next.py").write_text(f"{header}down_revision = {database.FORMAT!r}\ndef upgrade():\n{body}")
        monkeypatch.setattr("curate.store.migrate.shipped", lambda _: folder)
        monkeypatch.setattr(database, "FORMAT", "next")

    return add


def test_an_older_store_is_backed_up_and_keeps_its_rows_when_a_parent_table_is_rebuilt(letters, next_format, tmp_path):
    curate.make_split(letters, "main", parts={"train": 2, "val": 1})
    next_format(
        "  with op.batch_alter_table('splits', recreate='always') as t:\n    t.add_column(sa.Column('new', sa.Text))"
    )
    with Store(letters.path) as migrated:
        assert len(curate.parts_of(migrated, "main")) == 3
    (copy,) = tmp_path.glob("curate.db.format-*.bak")
    with closing(sqlite3.connect(copy)) as old:
        assert old.execute("SELECT * FROM alembic_version").fetchone() != ("next",)
        assert old.execute("SELECT count(*) FROM items").fetchone() == (3,)


def test_a_failed_migration_changes_nothing(letters, next_format):
    before = schema_of(letters)
    next_format("  op.create_table('half', sa.Column('id', sa.Integer))\n  raise RuntimeError('midway')")
    with pytest.raises(RuntimeError, match="midway"):
        Store(letters.path)
    assert schema_of(letters) == before


def test_a_newer_store_is_refused(letters, cli):
    with letters.write() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    before = letters.path.read_bytes()
    assert "newer curate" in cli("status", status=2).stderr
    assert letters.path.read_bytes() == before


def test_a_store_from_the_first_releases_demo_is_sound(tmp_path):
    """Its table of views has the same columns and key, declared in other words."""
    path = shutil.copy(FROZEN[0], tmp_path / "demo.db")

    def faults_after(*edits):
        with closing(sqlite3.connect(path)) as raw, raw:
            raw.execute("PRAGMA writable_schema = ON")
            for edit in edits:
                query = "UPDATE sqlite_master SET sql = replace(sql, ?1, ?2) WHERE name = 'views' AND instr(sql, ?1)"
                assert raw.execute(query, edit).rowcount
        with Store(path) as store:
            return curate.check(store).faults

    key = "CONSTRAINT pk_views PRIMARY KEY (id), CONSTRAINT ck_"
    assert faults_after((" PRIMARY KEY AUTOINCREMENT", ""), ("CONSTRAINT ck_", key)) == []
    assert faults_after((" ON DELETE CASCADE", "")) == ["views is missing from the schema, or altered"]
