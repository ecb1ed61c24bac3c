"""Webhooks: naming their addresses, and sending each its messages in order until they are taken.

Messages are signed by the Standard Webhooks scheme (https://www.standardwebhooks.com).
"""

from __future__ import annotations

import base64
import functools
import secrets
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from datetime import UTC, datetime
from typing import Final, NamedTuple

import httpx
import standardwebhooks

from gated.config.version import Config
from gated.engine.events import OWN_EVENTS, WEBHOOKS, Webhook
from gated.engine.transaction import Transaction
from gated.errors import InputError
from gated.files.media_sources import outbound_client
from gated.models import Job
from gated.project import Project
from gated.services import feed
from gated.services.actors import Actor
from gated.store.messages import Message, MessageQueries

MOST_WEBHOOKS: Final = 20
URL_CHARACTERS: Final = 2_000
WAIT_SECONDS: Final = 15
LONGEST_PAUSE_SECONDS: Final = 600
MESSAGES_PER_RUN: Final = 100


class Listed(NamedTuple):
    """A webhook, and how many messages are `waiting` for it."""

    webhook: Webhook
    waiting: int


def event_types(config: Config) -> dict[str, str]:
    """Give the events that this project raises, each with a sentence on when and on its fields."""
    return OWN_EVENTS | {
        name: about for added in config.hook.event_types(config=config) for name, about in added.items()
    }


def listed(project: Project, *, actor: Actor) -> list[Listed]:
    """List the project's webhooks, oldest first."""
    actor.require()
    with project.read() as tx:
        return [_listed(tx, one) for one in sorted(WEBHOOKS.all(tx).values(), key=lambda one: (one.created, one.id))]


def subscribe(project: Project, url: str, events: Sequence[str] = (), *, actor: Actor) -> Listed:
    """Have an address told of some events, or of all.

    An address that is there already keeps its id, its secret and its waiting messages, and is tried again at once.
    """
    actor.require()
    host = _host(url)
    with project.write(keeps_labels=True) as tx:
        known, present = event_types(tx.config), WEBHOOKS.all(tx).values()
        if unknown := [name for name in events if name not in known]:
            raise InputError(f"This project raises no event {unknown[0]!r}. Choose from: {', '.join(known)}.")
        old = next((one for one in present if one.url == url), None)
        if not old and len(present) >= MOST_WEBHOOKS:
            raise InputError(f"A project can have {MOST_WEBHOOKS} webhooks. Remove one first.")
        secret = f"whsec_{base64.b64encode(secrets.token_bytes(24)).decode()}"
        new = old or Webhook(f"wh_{secrets.token_hex(8)}", url, (), secret, tx.now)
        WEBHOOKS.set(tx, new.id, new := replace(new, events=tuple(sorted(set(events))), due=0))
        if not old or old.events != new.events:
            told = ", ".join(new.events) or "every event"
            tx.history.record(actor, "api", f"Had the webhook {new.id} at {host} told of {told}.")
        return _listed(tx, new)


def unsubscribe(project: Project, webhook: str, *, actor: Actor) -> bool:
    """Remove a webhook with its waiting messages, and say whether it was there."""
    actor.require()
    with project.write(keeps_labels=True) as tx:
        if found := WEBHOOKS.all(tx).get(webhook):
            WEBHOOKS.set(tx, webhook, None)
            MessageQueries(tx).remove_all(webhook)
            tx.history.record(actor, "api", f"Removed the webhook {webhook} at {_host(found.url)}.")
    return found is not None


def jobs(project: Project) -> Iterator[Job]:
    """Give each webhook a job of its own, so that a slow one holds up no other, and one that looks for new labels."""
    with project.read() as tx:
        present = WEBHOOKS.all(tx)
    if present:
        yield Job("feed", feed.publish_for_webhooks, 1)
    yield from (Job(webhook, functools.partial(deliver, webhook=webhook), 1) for webhook in present)


def deliver(project: Project, webhook: str) -> None:
    """Send a webhook its waiting messages, oldest first. After a failure, each pause is twice as long as the last."""
    with ExitStack() as stack:
        client = None  # making one takes longer than sending a message
        for _ in range(MESSAGES_PER_RUN):
            with project.read() as tx:
                target = WEBHOOKS.get(tx, webhook)
                if not (target and target.due <= tx.now and (message := MessageQueries(tx).first(webhook))):
                    return
            client = client or stack.enter_context(outbound_client(target.url, WAIT_SECONDS, follow_redirects=False))
            failure = _send(client, target, message)
            with project.write(keeps_labels=True) as tx:
                _record(tx, webhook, message, failure)


def _record(tx: Transaction, webhook: str, message: Message, failure: str | None) -> None:
    """Store how a try went, unless the webhook was removed meanwhile."""
    if not (target := WEBHOOKS.get(tx, webhook)):
        return
    if failure:
        due = tx.now + min(2**target.failures, LONGEST_PAUSE_SECONDS)
        target = replace(target, failures=target.failures + 1, due=due, failure=failure, failed=tx.now)
    else:
        MessageQueries(tx).remove_first(webhook, message.key)
        target = replace(target, failures=0, taken=tx.now)
    WEBHOOKS.set(tx, webhook, target)


def _listed(tx: Transaction, webhook: Webhook) -> Listed:
    return Listed(webhook, MessageQueries(tx).count(webhook.id))


def _host(url: str) -> str:
    """Give the host of an address that a webhook can have, or raise InputError. The rest of it may be a secret."""
    with suppress(httpx.InvalidURL, UnicodeError):
        parsed, is_plain = httpx.URL(url), len(url) <= URL_CHARACTERS and url.isprintable() and " " not in url
        if is_plain and parsed.scheme in ("http", "https") and parsed.host and 0 <= (parsed.port or 0) < 2**16:
            return parsed.host
    raise InputError(f"A webhook needs an http:// or https:// address of up to {URL_CHARACTERS:,} characters.")


def _send(client: httpx.Client, webhook: Webhook, message: Message) -> str | None:
    """Post a message, and give None if it was taken, or else why not. The reply's body is never read."""
    now = datetime.now(UTC)
    headers = {
        "content-type": "application/json",
        "webhook-id": message.key,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": standardwebhooks.Webhook(webhook.secret).sign(message.key, now, message.body),
    }
    try:
        with client.stream("POST", webhook.url, content=message.body, headers=headers) as reply:
            if reply.is_success:
                return None
            return f"It answered {reply.status_code}{', and redirects are not followed' * reply.is_redirect}."
    except httpx.TimeoutException:
        return f"It did not answer within {WAIT_SECONDS} seconds."
    except (httpx.HTTPError, ValueError) as error:
        return f"It cannot be reached: {str(error).rstrip('.') or type(error).__name__}."
