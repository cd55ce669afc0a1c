"""Each annotator's answers, and `consensus` as a source of truth. The statements are frozen in the file beside this."""

from pathlib import Path

from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    connection = op.get_bind()
    for statement in Path(__file__).with_suffix(".sql").read_text(encoding="utf-8").split(";\n"):
        connection.exec_driver_sql(statement)
