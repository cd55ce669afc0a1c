import csv
import json

import pytest


@pytest.fixture
def sheet(tmp_path):
    """Writes rows, given as dictionaries, to a CSV file."""

    def write(name, rows):
        with (tmp_path / name).open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)
        return tmp_path / name

    return write


@pytest.fixture
def result(cli):
    """Runs a command with --json."""
    return lambda *arguments, status=0: json.loads(cli(*arguments, "--json", status=status).stdout)


@pytest.fixture
def project(cli, sheet):
    """Imports writers with ten pieces each, and gives a function that scores a run which is wrong where it is told."""

    def start(writers=20):
        rows = [
            {"id": f"m{writer}-{n}", "writer": f"w{writer}", "country": ("FR", "JP")[n % 2], "text": f"{n} Secret Lane"}
            for writer in range(writers)
            for n in range(10)
        ]
        cli("import", sheet("truth.csv", rows))

        def run(name, wrong=lambda writer, n: False, *options, fields=("country",), status=0):
            read = []
            for row in rows:
                spoilt = {"country": "PE", "text": "Hidden Road"} if wrong(*map(int, row["id"][1:].split("-"))) else row
                read.append({"id": row["id"]} | {field: spoilt[field] for field in fields})
            return cli("eval", name, "--predictions", sheet(f"{name}.csv", read), *options, status=status)

        return run

    return start
