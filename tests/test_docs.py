"""The manual is current, its links lead somewhere, and its examples run."""

import os
import re
import runpy
import shlex
import shutil
from pathlib import Path

import click
import pytest

from curate.cli.main import GROUPS, main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
EXAMPLE = re.compile(r"^```(sh|python) test\n(.*?)^```", re.MULTILINE | re.DOTALL)


def test_the_generated_pages_are_current():
    generator = runpy.run_path(str(ROOT / "docs/generate.py"))
    for name, text in generator["pages"]().items():
        assert (ROOT / "docs" / name).read_text(encoding="utf-8") == text, "run `make docs`"
        assert generator["UNWRITTEN"] not in text, f"{name} has a new row to describe"


def test_every_command_has_help_and_an_example():
    def lacking(group):
        context = click.Context(group)
        for name in group.list_commands(context):
            command = group.get_command(context, name)
            if not (command.help and "curate " in (command.epilog or "")):
                yield name
            if isinstance(command, click.Group):
                yield from lacking(command)

    assert list(lacking(main)) == []


def test_help_lists_every_command_in_exactly_one_group(cli):
    grouped = [name for names in GROUPS.values() for name in names]
    assert sorted(grouped) == main.list_commands(click.Context(main))
    shown = cli("--help").stdout
    assert re.findall(r"^  ([a-z]+)  ", shown, re.MULTILINE) == grouped
    assert re.findall(r"^(\w.*):$", shown, re.MULTILINE) == ["Options", *GROUPS]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    for page in PAGES:
        prose = re.sub(r"`[^`]*`", "", page.read_text(encoding="utf-8"))
        for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / name if name else page
            assert target.exists(), f"{page.name}: {name}"
            assert not anchor or anchor in anchors(target), f"{page.name}: {name}#{anchor}"
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if page.relative_to(ROOT).as_posix() not in readme] == []


@pytest.mark.parametrize(
    "page", [page for page in PAGES if EXAMPLE.search(page.read_text(encoding="utf-8"))], ids=lambda page: page.stem
)
def test_the_examples_run(page, small_sample, cli, tmp_path, monkeypatch):
    shutil.copytree(small_sample, tmp_path, dirs_exist_ok=True)
    namespace = {"__name__": "example"}
    for language, code in EXAMPLE.findall(page.read_text(encoding="utf-8")):
        if language == "python":
            exec(compile(code, page.name, "exec"), namespace)
            continue
        # In this process, since starting Python anew for each line would take most of the time.
        for line in code.replace("\\\n", " ").splitlines():
            match shlex.split(line, comments=True):
                case ["curate", *arguments] if not {"|", ">", "||", "&&"} & set(arguments):
                    cli(*arguments)
                case ["export", setting]:
                    monkeypatch.setenv(*setting.split("=", 1))
                case [_, *_]:
                    assert os.system(line) == 0, line
