import pytest
from support.crowd import table

from gated import InputError

ROSTER = """Participant id;Total approvals;Approval rate;Country of residence;Age
enough;500;95;US;41
regional;1.200;99,5%;en-GB;33
few;499;100;US;29
careless;9000;94.9;US;50
abroad;9000;100% (12/12);DE;22
blank;;100;US;64
"""


def test_a_roster_decides_who_enters(make_project, gated, tmp_path):
    project = make_project(20, "base", entry__locales=["us", "GB"])
    assert "roster is empty" in gated("check", project.path).output
    (roster := tmp_path / "roster.csv").write_text(ROSTER, "utf-8-sig")
    assert "6 people, of whom 2 meet" in gated("import", project.path, "roster", roster).output
    names = ("enough", "regional", "few", "careless", "abroad", "blank", "stranger")
    assert [project.next_step(name).kind for name in names] == ["question"] * 2 + ["stopped"] * 5
    assert [row["reason"] for row in table(project, "entry")][2:] == [
        "Fewer than 500 approved tasks.",
        "An approval rate under 95%.",
        "A locale other than us, GB.",
        "No value for tasks.",
        "Not on the roster.",
    ]
    roster.write_text("worker,tasks,approval,locale\nfew,500,100,US\n")
    gated("import", project.path, "roster", roster, "--replace")
    assert project.next_step("few").kind == project.next_step("enough").kind == "question"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("worker,tasks,approval\na,600,0.97\n", "line 2: approval is '0.97'"),
        ("worker,tasks,approval\na,600,120\n", "in per cent"),
        ("worker,tasks,approval\na,many,99\n", "not a whole number"),
        ("worker,tasks,approval\n,600,99\n", "no worker's id"),
        ("worker,tasks\na,600\n", "No row has `approval`"),
    ],
)
def test_a_doubtful_roster_is_refused_with_the_cause(make_project, gated, tmp_path, text, message):
    (roster := tmp_path / "roster.csv").write_text(text)
    project = make_project(entry__enabled=True)
    assert message in gated("import", project.path, "roster", roster, fails=True).output


def test_the_platform_can_supply_the_values(recruiting, arrive):
    project = recruiting(5, "base", entry__source="link", recruiting__keep_parameters=["tasks", "approval"])
    arrive(project, "good", tasks="800", approval="98")
    arrive(project, "poor", tasks="800", approval="80")
    arrive(project, "garbled", tasks="{{tasks}}", approval="98")
    arrive(project, "silent")
    assert project.next_step("good").kind == "page"
    assert all("SCREENED2" in project.next_step(name).text for name in ("poor", "garbled", "silent"))


def test_values_that_the_link_would_drop_are_noticed(make_project):
    with pytest.raises(InputError, match=r"approval, tasks to recruiting\.keep_parameters"):
        make_project(entry__source="link")
