"""The Flask application: the page's files, its routes, and errors in words."""

import mimetypes

from flask import Flask, Response, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException

from curate.core.errors import Busy, Conflict, CurateError
from curate.review.api import assignments, blind, grid, hands, history, item, lookups, overview, pictures, saving
from curate.review.api.state import AppState
from curate.store import Store

STATUSES = {Conflict: 409, Busy: 503}


def create_app(store: Store) -> Flask:
    """Unguarded: serve it only behind a `Guard`."""
    # Windows may call these plain text, and a browser then refuses to run them.
    mimetypes.add_type("text/javascript", ".js")
    app = Flask(__name__)
    app.json.sort_keys = False  # type: ignore[attr-defined]
    app.extensions["state"] = AppState(store)
    for module in (assignments, blind, grid, hands, history, item, lookups, overview, pictures, saving):
        app.register_blueprint(module.routes, url_prefix="/api")

    @app.get("/")
    def page() -> Response:
        return app.send_static_file("index.html")

    @app.after_request
    def keep_off_disk(response: Response) -> Response:
        # A purged item must not live on in a browser's cache.
        response.headers["Cache-Control"] = "private, max-age=3600" if request.endpoint == "static" else "no-store"
        return response

    @app.errorhandler(CurateError)
    def explain(error: CurateError) -> ResponseReturnValue:
        return {"error": str(error)}, STATUSES.get(type(error), 400)

    @app.errorhandler(UnicodeEncodeError)
    def explain_text(error: UnicodeEncodeError) -> ResponseReturnValue:
        return {"error": "That is not valid Unicode text."}, 400

    @app.errorhandler(HTTPException)
    def explain_request(error: HTTPException) -> ResponseReturnValue:
        return {"error": error.description}, error.code or 500

    return app
