"""Serves Label Studio on loopback, with findings as pre-annotated tasks. Run it with Label Studio's own Python:

    python review_peer.py FOLDER PORT

FOLDER holds tasks.json, a list of [image as a data address, suggested country], and takes Label Studio's database.
"""

import json
import os
import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

EMAIL, PASSWORD = "benchmark@example.com", "only on loopback"
QUIET = {"SENTRY_DSN": "", "FRONTEND_SENTRY_DSN": "", "COLLECT_ANALYTICS": "0", "LATEST_VERSION_CHECK": "0"}
FORM = '<View><Image name="image" value="$image"/><TextArea name="country" toName="image" editable="true"/></View>'


def refuse_to_call_out(event: str, arguments: tuple[Any, ...]) -> None:
    """It also fetches tips from the web, with no setting against that."""
    if event == "socket.connect" or (event == "socket.getaddrinfo" and arguments[0] != "127.0.0.1"):
        raise OSError("The benchmark makes no outgoing connections.")


def serve(folder: Path, port: str) -> None:
    sys.addaudithook(refuse_to_call_out)
    os.environ.update(QUIET, BASE_DATA_DIR=str(folder), DJANGO_SETTINGS_MODULE="core.settings.label_studio")
    package = find_spec("label_studio")
    assert package and package.origin, "Label Studio is not installed for this Python."
    sys.path[0] = str(Path(package.origin).parent)
    import_module("django").setup()
    command = import_module("django.core.management").call_command
    command("migrate", verbosity=0)
    model = import_module("django.apps").apps.get_model
    if not model("projects.Project").objects.exists():
        _fill(model, json.loads((folder / "tasks.json").read_text()))
    command("runserver", "--noreload", f"127.0.0.1:{port}")


def _fill(model: Any, pieces: list[list[str]]) -> None:
    user = model("users.User").objects.create_user(email=EMAIL, password=PASSWORD)
    user.active_organization = model("organizations.Organization").create_organization(created_by=user, title="peer")
    user.save()
    project = model("projects.Project").objects.create(
        title="mail", label_config=FORM, created_by=user, organization=user.active_organization, model_version="audit"
    )
    task, prediction = model("tasks.Task"), model("tasks.Prediction")
    tasks = task.objects.bulk_create(
        task(project=project, data={"image": image}, inner_id=number, total_predictions=1)
        for number, (image, _) in enumerate(pieces, 1)
    )
    result = {"from_name": "country", "to_name": "image", "type": "textarea"}
    prediction.objects.bulk_create(
        prediction(task=own, project=project, model_version="audit", result=[result | {"value": {"text": [country]}}])
        for own, (_, country) in zip(tasks, pieces, strict=True)
    )


if __name__ == "__main__":
    serve(Path(sys.argv[1]), sys.argv[2])
