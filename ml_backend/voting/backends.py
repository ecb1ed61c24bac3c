"""Asks a Label Studio ML backend, one task at a time."""

from __future__ import annotations

from collections.abc import Sequence

import httpx
import orjson

from gated import Answer, Project, Record, Stage, fingerprint, to_json
from ml_backend import remote
from ml_backend.voting import media, replies
from ml_backend.voting.calls import CallError, Refused, Reply
from ml_backend.voting.settings import Endpoint


class BackendClient:
    """It is sent what a worker's editor is, with media as `data:` URLs, and never a label."""

    tries = 1

    def __init__(self, project: Project, stage: Stage, endpoint: Endpoint, key: str | None) -> None:
        self._project, self._stage, self._endpoint = project, stage, endpoint
        self._client = remote.connect(endpoint.url, key)
        self._backend = remote.Backend(self._client, project, stage.shape.labelling_config)
        self._is_set_up = False

    def request(self, view: Record, refused: Sequence[Refused]) -> Record:
        urls = {name: media.data_url(content) for name, (_, content) in media.files_of(self._project, view).items()}
        data = media.with_names(view | self._stage.shape.task_data(view, self._stage.options), urls)
        return {"id": fingerprint([view, self._stage.shape.labelling_config]) % 2**31, "data": data}

    def send(self, request: Record) -> tuple[Reply, float | None]:
        try:
            return self._predict(request), self._endpoint.call_cents
        except httpx.HTTPStatusError as error:
            raise CallError.of_status(str(error).partition("\n")[0], error.response) from error
        except httpx.TransportError as error:
            raise CallError.of_transport(error) from error
        except remote.FAILURES as error:
            raise CallError(f"its reply holds no prediction ({error!r})", billed=True) from error

    def read(self, text: str, view: Record) -> Answer:
        return replies.from_result(self._stage, orjson.loads(text), view)

    def close(self) -> None:
        self._client.close()

    def _predict(self, task: Record) -> Reply:
        if not self._is_set_up:
            self._backend.set_up()
            self._is_set_up = True
        (entry,) = self._backend.ask([task])
        score = entry.get("score")
        return Reply(
            to_json(entry.get("result")), score if isinstance(score, int | float) and 0 <= score <= 1 else None
        )
