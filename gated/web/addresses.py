"""The caller's network address, by one rule for the rate limit and for the open link."""

from __future__ import annotations

import contextlib
import ipaddress
from urllib.parse import urlsplit

from flask import request

from gated.project import Project
from gated.web import visitors


def caller_address() -> str:
    """Give the address that the outermost of our proxies saw or, without a proxy, the address of the connection.

    Each proxy appends one entry to X-Forwarded-For. Entries before theirs are the caller's own words.
    """
    entries = [entry.strip() for entry in request.headers.get("X-Forwarded-For", "").split(",")]
    if any(entries) and 0 < (proxies := _proxies(visitors.site().main)) <= len(entries):
        with contextlib.suppress(ValueError):  # such as "unknown"
            return _without_port(entries[-proxies])
    return request.remote_addr or ""


def _proxies(main: Project) -> int:
    """Count the proxies before the gateway. It speaks only plain HTTP, so an https address has at least one."""
    if main.deployment.proxies is not None:
        return main.deployment.proxies
    return int(any((one.config.project.public_url or "").startswith("https:") for one in visitors.site().projects()))


def _without_port(entry: str) -> str:
    """Read `192.0.2.1`, `192.0.2.1:443`, `2001:db8::1` or `[2001:db8::1]:443`, or raise ValueError."""
    try:
        return str(ipaddress.ip_address(entry))
    except ValueError:
        return str(ipaddress.ip_address(urlsplit(f"//{entry}").hostname or ""))
