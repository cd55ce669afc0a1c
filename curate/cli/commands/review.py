import click

from curate.cli import options
from curate.cli.output import note, say, suggest


@click.command("review", epilog=options.example("curate review", "curate review --port 8642 --no-browser"))
@click.option("--port", type=click.IntRange(0, 65535), help="Default: 8642, or another if that is taken.")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def command(port: int | None, no_browser: bool) -> None:
    """Review findings, label items and edit regions on a local web page."""
    import threading
    import webbrowser

    from curate.review import ReviewServer

    server = ReviewServer(options.store_path(), port)
    say(server.address)
    note(
        "Only this machine can open it, and only with the whole address. Each decision is saved at once. Press "
        "Ctrl+C to stop."
    )
    if not no_browser:
        # Some browsers do not return until they are closed.
        threading.Thread(target=webbrowser.open, args=[server.invitation()], daemon=True).start()
    server.serve()
    suggest("log")
