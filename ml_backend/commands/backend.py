"""`gated backend`."""

import click

from ml_backend.commands._shared import moved_encoder


@click.command("backend")
@click.argument("source", metavar="DIR|MODEL")
@click.option("--host", default="127.0.0.1", show_default=True, help="Any other address needs GATED_ML_PASSWORD.")
@click.option("--port", type=click.IntRange(0, 65535), default=9090, show_default=True, help="0 is any free one.")
@moved_encoder
def command(source: str, host: str, port: int, encoder: str | None) -> None:
    """Serve a project's live model, or a model file, as a Label Studio ML backend."""
    import os

    from gated import InputError, gunicorn, listen
    from ml_backend.app import LOOPBACK_NAMES, open_source

    name = f"[{host}]" if ":" in host else host
    if not open_source(source, encoder).password and name not in LOOPBACK_NAMES:
        raise InputError(f"Anyone who reaches {host} could use the model. Set GATED_ML_PASSWORD, or leave out --host.")
    listener = listen(host, port)
    listener.set_inheritable(True)
    click.echo(f"ML backend: http://{name}:{listener.getsockname()[1]}")
    arguments = gunicorn(listener, "ml_backend.app:served()", "--threads", "4", "--timeout", "120")
    os.execve(arguments[0], arguments, os.environ | {"GATED_ML_SOURCE": source, "GATED_ML_ENCODER": encoder or ""})
