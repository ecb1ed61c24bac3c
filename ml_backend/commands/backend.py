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
    from gated import InputError, serve_app
    from ml_backend.app import LOOPBACK_NAMES, REQUEST_BYTES, create_app, open_source

    name = f"[{host}]" if ":" in host else host
    model = open_source(source, encoder)
    if not model.password and name not in LOOPBACK_NAMES:
        raise InputError(f"Anyone who reaches {host} could use the model. Set GATED_ML_PASSWORD, or leave out --host.")
    serve_app(create_app(model), host, port, REQUEST_BYTES, lambda url: click.echo(f"ML backend: {url}"))
