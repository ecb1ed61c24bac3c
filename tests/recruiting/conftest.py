import itertools

import pytest

from gated import invite
from gated.services.actors import MANAGER
from gated.services.recruiting.admission import admit
from gated.services.recruiting.opening import open_recruitment

READY = {
    "recruiting__contact": "study_team@example.org",
    "consent__text": "We keep your **answers**.",
    "completion__finished": "FINISHED1",
    "completion__screened_out": "SCREENED2",
    "completion__stopped": "STOPPED3",
    "completion__no_work": "NOWORK4",
    "completion__declined": "DECLINED5",
}


@pytest.fixture
def recruiting(make_project):
    """Open a project whose link is open, with a contact, a consent text and every code."""

    def make(*arguments, **values):
        project = make_project(*arguments, **READY | values)
        open_recruitment(project, confirmed=True, actor=MANAGER)
        return project

    return make


@pytest.fixture
def arrive():
    """Come in by the open link, from a browser and an address of one's own, with an id that the manager vouches for."""
    numbers = itertools.count()

    def come(project, name, **values):
        number = admit(project, name, values, f"browser of {name}", f"net{next(numbers)}")
        invite(project, name)
        return number

    return come


@pytest.fixture
def amend():
    """Change a setting in project.toml, as a manager would."""

    def change(project, name, toml):
        file = project.path / "project.toml"
        kept = [line for line in file.read_text().splitlines() if not line.startswith(f"{name} =")]
        file.write_text("\n".join([f"{name} = {toml}", *kept]))
        project.reload()

    return change
