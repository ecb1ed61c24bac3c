"""Label Studio's SDK as the jobs use it. It is large, so the gateway never imports this."""

from __future__ import annotations

import contextlib
import json
from collections.abc import Iterator, Sequence
from typing import Any, Final

import httpx
from label_studio_sdk import LabelStudio
from label_studio_sdk.core.api_error import ApiError
from label_studio_sdk.core.request_options import RequestOptions

from gated.errors import StudioError
from gated.studio.address import Studio

Condition = tuple[str, str, str, object]
"""A column of the Data Manager, an operator, a type and a value."""

TASKS_PER_PAGE: Final = 250
REQUEST_SECONDS: Final = 300
ONCE: Final[RequestOptions] = {"max_retries": 0}  # the SDK would resend an import, and sleep on each 409


@contextlib.contextmanager
def connected(studio: Studio, then: str = "The mirror will catch up.") -> Iterator[LabelStudio]:
    """Open the SDK's client, and turn its failures into StudioError. `then` says what follows from an outage."""
    try:
        with studio.client(REQUEST_SECONDS) as http:
            base = f"{studio.url}/"  # without the slash, the SDK drops a sub-path when it refreshes a token
            yield LabelStudio(base_url=base, api_key=studio.token, httpx_client=http)  # type: ignore[no-untyped-call]
    except httpx.HTTPError as error:
        raise StudioError(f"Label Studio at {studio.url} cannot be reached. {then}") from error
    except ApiError as error:
        raise StudioError(f"Label Studio answered {error.status_code}: {str(error.body)[:300]}") from error


@contextlib.contextmanager
def unless(*statuses: int) -> Iterator[None]:
    """Leave the block quietly if Label Studio answers with one of these statuses."""
    try:
        yield
    except ApiError as error:
        if error.status_code not in statuses:
            raise


def task_page(client: LabelStudio, target: int, where: Sequence[Condition], order: str, **options: Any) -> list[Any]:
    """List the first page of a Label Studio project's tasks that meet conditions on the Data Manager's columns."""
    items = [
        {"filter": f"filter:tasks:{column}", "operator": operator, "type": kind, "value": value}
        for column, operator, kind, value in where
    ]
    query = json.dumps({"filters": {"conjunction": "and", "items": items}, "ordering": [order]})
    return client.tasks.list(project=target, query=query, request_options=ONCE, **options).items or []


def tasks_where(
    client: LabelStudio, target: int, where: Sequence[Condition] = (), after: int = 0, **options: Any
) -> Iterator[list[Any]]:
    """Give every page of such tasks with ids above `after`. The SDK's own pager ends in a 404."""
    while page := task_page(
        client, target, [*where, ("id", "greater", "Number", after)], "tasks:id", page_size=TASKS_PER_PAGE, **options
    ):
        yield page
        after = page[-1].id
