"""`gated serve` is killed while workers have an answer ticked."""

import signal
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
from support.crowd import item
from support.servers import HttpWorker, eventually, serving

from gated import Project, Row, add_items, create_project, invite
from gated.services.status import status


def test_workers_of_a_project_inside_the_folder_all_go_on(make_project, studio):
    root = make_project(1, "base").path
    create_project(root / "inner", preset="base")

    def submit_until_taken(worker, task):
        def reply():
            try:
                return worker.choose(task, ["travel"])
            except httpx.TransportError:
                return None

        return eventually(reply).status_code

    with Project.open(root / "inner", time.time) as inner, ThreadPoolExecutor(3) as browsers:
        add_items(inner, (Row(root, number, item(number)) for number in range(6)))
        with serving(root, studio) as server:
            workers = [HttpWorker(link) for link in invite(inner, "a", "b", "c")]
            tasks = [worker.next_task() for worker in workers]
            server.stop(signal.SIGKILL)

        def is_down():
            try:
                httpx.get(f"{server.url}/healthz")
            except httpx.TransportError as error:
                return isinstance(error, httpx.ConnectError)

        eventually(is_down)
        replies = browsers.map(submit_until_taken, workers, tasks)
        with serving(root, studio, port=httpx.URL(server.url).port):
            assert list(replies) == [201] * 3
            assert all(worker.next_task() for worker in workers)
        assert status(inner)["votes"]["counted"] == 3
