import pytest
from support.piloting import LABELS, answer_all, write_reviews

from gated import ImportRequest, Project, create_project, import_files, invite


@pytest.fixture
def shop(tmp_path, clock, request):
    """A project of reviews from three label names: `shop(experts="ann bo", answered=False, pilot__size=20)`."""
    opened = []

    def make(experts="ann cy", answered=True, items=200, **values):
        settings = {key.replace("__", "."): value for key, value in ({"pilot__size": 36} | values).items()}
        if request.config.getoption("--postgres"):
            settings["deployment.database_url"] = request.getfixturevalue("postgres").new_database()
        create_project(folder := tmp_path / f"shop{len(opened)}", "choices", settings=settings, labels=LABELS)
        opened.append(project := Project.open(folder, clock, seed=1, durable=False))
        import_files(project, "items", ImportRequest([write_reviews(tmp_path / "reviews.csv", items)]))
        invite(project, *experts.split(), role="expert")
        for name in experts.split() if answered else ():
            answer_all(project, name)
        return project

    yield make
    for project in opened:
        project.close()
