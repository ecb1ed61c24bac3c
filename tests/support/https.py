"""A reverse proxy on loopback that speaks HTTPS, set up as the manual's is."""

import contextlib
import ssl
import threading

from werkzeug.exceptions import BadGateway
from werkzeug.middleware.http_proxy import ProxyMiddleware
from werkzeug.serving import make_server

HOST = "label.test"
"""A name for this machine. Browsers count `localhost` as secure even without HTTPS, so that would prove nothing."""


class Proxy:
    """Passes requests for `url` on to the address `gateway`, and answers 502 while that is None."""

    url = gateway = None

    def __call__(self, environ, start_response):
        forward = ProxyMiddleware(BadGateway(), {}, timeout=90)
        if self.gateway:
            headers = {"X-Forwarded-Proto": "https", "X-Forwarded-For": environ["REMOTE_ADDR"]}
            forward.targets["/"] = {"target": self.gateway, "host": None, "headers": headers, "remove_prefix": False}
        return forward(environ, start_response)


@contextlib.contextmanager
def https_proxy(authority):
    """Run a `Proxy` with a certificate from a `trustme.CA`."""
    proxy, context = Proxy(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert(HOST).configure_cert(context)
    with make_server("127.0.0.1", 0, proxy, threaded=True, ssl_context=context) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        proxy.url = f"https://{HOST}:{server.port}"
        try:
            yield proxy
        finally:
            server.shutdown()
