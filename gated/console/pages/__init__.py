"""The console's web layer: one module to a page."""

from flask import Flask


def install(app: Flask) -> None:
    """Add the console to the gateway."""
