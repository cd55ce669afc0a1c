"""Who may reach the page: a browser that calls this machine by a loopback name, from this page, with the token."""

import re
import secrets
from collections.abc import Iterable
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment
from wsgiref.util import shift_path_info

from werkzeug import Response
from werkzeug.utils import redirect

# Any port, since a tunnel's near end may have another.
LOOPBACK = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:\d+)?", re.IGNORECASE)
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; font-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    """Stands before the whole application, so that no route can forget it.

    The token is the first part of every path. A cookie would be sent to every other server on this machine too.
    """

    def __init__(self, app: WSGIApplication) -> None:
        self.app = app
        self.token = secrets.token_hex(16)
        self._invitations: dict[str, bool] = {}

    def invite(self) -> str:
        code = secrets.token_hex(16)
        self._invitations[code] = True
        return code

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        def start(status: str, headers: list[tuple[str, str]], *error: Any) -> Any:
            return start_response(status, [*headers, *HEADERS.items()], *error)

        return self._answerer(environ)(environ, start)

    def _answerer(self, environ: WSGIEnvironment) -> WSGIApplication:
        host = environ.get("HTTP_HOST", "")
        if not LOOPBACK.fullmatch(host):
            return _refusal("This page answers only at localhost. From another machine, use an SSH tunnel.")
        if environ.get("HTTP_ORIGIN", f"http://{host}") != f"http://{host}":
            return _refusal("This page takes no requests from other sites.")
        given = shift_path_info(environ) or ""
        if secrets.compare_digest(given.encode(), self.token.encode()):
            return self.app if environ["PATH_INFO"] else redirect(f"/{self.token}/")
        if self._invitations.pop(given, False):
            return redirect(f"/{self.token}/")
        return _refusal("Open the whole address that `curate review` printed. It is new each time the command starts.")


def _refusal(text: str) -> Response:
    return Response(text + "\n", 403, mimetype="text/plain")
