"""Just enough of Marionette, Firefox's own protocol for WebDriver. Playwright drives only its own build of Firefox."""

import json
import socket
import subprocess
import time
from contextlib import contextmanager

SECONDS = 120
KEYS = {"Enter": "\ue007", "Escape": "\ue00c", "Control": "\ue009", "Shift": "\ue008", "Space": " "}
PREFERENCES = {
    "marionette.port": 0,
    # Whatever the browser would fetch by itself goes nowhere: only loopback is reached, and that needs no look-up.
    "network.dns.disabled": True,
    "network.proxy.type": 0,
    "dom.ipc.processPrelaunch.enabled": False,
    "browser.newtabpage.enabled": False,
    "fission.autostart": False,
}


def until(holds, what):
    deadline = time.monotonic() + SECONDS
    while not (result := holds()):
        assert time.monotonic() < deadline, f"Never happened: {what}"
        time.sleep(0.05)
    return result


@contextmanager
def launched(program, profile):
    profile.mkdir()
    (profile / "user.js").write_text(
        "".join(f"user_pref({json.dumps(k)}, {json.dumps(v)});\n" for k, v in PREFERENCES.items())
    )
    command = [program, "--headless", "--marionette", "--no-remote", "--profile", profile]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            written = profile / "MarionetteActivePort"
            port = until(lambda: written.exists() and written.read_text(), "Firefox's start")
            with socket.create_connection(("127.0.0.1", int(port)), SECONDS) as connection:
                yield Firefox(connection.makefile("rwb"))
        finally:
            process.terminate()


class Firefox:
    def __init__(self, stream):
        self.stream = stream
        self._receive()
        self.send("NewSession")
        self.send("SetWindowRect", width=1366, height=850)

    def send(self, command, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{command}", parameters]).encode()
        self.stream.write(b"%d:%b" % (len(message), message))
        self.stream.flush()
        _, _, error, result = self._receive()
        assert not error, error
        return result and result.get("value")

    def run(self, script, *arguments):
        return self.send("ExecuteScript", script=script, args=arguments)

    def wait(self, selector, text=""):
        """Until the first element that matches has this text."""
        script = "return document.querySelector(arguments[0])?.textContent.includes(arguments[1])"
        until(lambda: self.run(script, selector, text), f"{selector} {text}")

    def press(self, *combos):
        actions = []
        for combo in combos:
            held = [KEYS.get(key, key) for key in combo.split("+")]
            actions += [{"type": "keyDown", "value": key} for key in held]
            actions += [{"type": "keyUp", "value": key} for key in reversed(held)]
        self.send("PerformActions", actions=[{"type": "key", "id": "keyboard", "actions": actions}])

    def click(self, selector, drag=0):
        """`drag` is how far to the right the pointer goes while it is down."""
        moves = [{"type": "pointerMove", "origin": "pointer", "x": drag, "y": 0}] * (drag > 0)
        press = [{"type": "pointerDown", "button": 0}, *moves, {"type": "pointerUp", "button": 0}]
        self.wait(selector)
        box = self.run("return document.querySelector(arguments[0]).getBoundingClientRect().toJSON()", selector)
        middle = {"x": int(box["x"] + box["width"] / 2), "y": int(box["y"] + box["height"] / 2)}
        actions = [{"type": "pointerMove"} | middle, *press]
        self.send("PerformActions", actions=[{"type": "pointer", "id": "mouse", "actions": actions}])

    def _receive(self):
        length = b"".join(iter(lambda: self.stream.read(1) or b":", b":"))
        return json.loads(self.stream.read(int(length)))
