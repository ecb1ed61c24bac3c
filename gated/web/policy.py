"""What the gateway's pages may load."""

from typing import Final

CONTENT_POLICY: Final = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; font-src 'self' data:; "
    "script-src 'self' 'wasm-unsafe-eval'; "  # the editor decodes audio with WebAssembly
    "img-src 'self' data: blob:; media-src 'self' data: blob:; connect-src 'self' data: blob:; "
    "worker-src 'self' blob:; base-uri 'none'; form-action 'self'"
)
"""A Content-Security-Policy, but for who may frame the page."""
