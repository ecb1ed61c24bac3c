import time

import httpx
import pytest
from support.crowd import answer_key, table

from gated import invite
from gated.services.actors import MANAGER
from gated.services.managing import numbers_of, stop_worker
from gated.services.recruiting.admission import AdmissionError, admit
from gated.services.recruiting.opening import end_recruitment, open_link


@pytest.fixture
def served(recruiting, serve, clock):
    """Serve a project, and give it with a function that fills in its link as the platform would."""

    def start(*arguments, **values):
        clock.now = time.time()
        project = recruiting(*arguments, **values)
        serve(project)
        link = open_link(project, actor=MANAGER)
        return project, lambda name: link.replace("{{%PROLIFIC_PID%}}", name)

    return start


def browser_without_scripts(**headers):
    return httpx.Client(follow_redirects=True, timeout=120, headers=headers)


def start(link, client=None, **form):
    client = client or browser_without_scripts()
    client.get(link)
    return client.post(link, data=form)


def test_who_the_open_link_lets_in(served):
    project, link = served(
        5, "base", recruiting__id_parameter="pid", recruiting__ids_per_address=3, deployment__proxies=1
    )
    ada = browser_without_scripts()

    assert "ada" in ada.get(link("ada")).text
    assert "Allow cookies" in browser_without_scripts().post(link("ada")).text
    assert ada.get(link("ada").replace("/open/", "/open/x")).status_code == 401
    assert table(project, "workers") == []

    first_cookies = httpx.Cookies(ada.cookies)
    assert "We keep your" in ada.post(link("ada")).text
    ada.cookies = first_cookies  # as if the reply had been lost to a double click
    assert "We keep your" in ada.post(link("ada")).text
    assert "We keep your" in ada.get(link("ada")).text

    invite(project, "invited")
    for name in ("ada", "invited"):
        taken = start(link(name))
        assert (taken.status_code, "mailto:study_team@example.org" in taken.text) == (409, True)
    assert start(link("twin"), ada).status_code == 409
    stop_worker(project, *numbers_of(project, "ada"), actor=MANAGER)
    assert "STOPPED3" in start(link("fresh-start"), ada).text

    unfilled = link("{{%PROLIFIC_PID%}}")
    typo = start(unfilled, id="<b>bo")
    assert (typo.status_code, 'value="&lt;b&gt;bo"' in typo.text) == (422, True)
    assert (
        start(unfilled, id=" bo ").status_code == start(link("cy"), cy := browser_without_scripts()).status_code == 200
    )
    assert start(link("dee")).status_code == 429
    assert start(link("dee"), browser_without_scripts(**{"X-Forwarded-For": "203.0.113.9:50123"})).status_code == 200

    end_recruitment(project, actor=MANAGER)
    assert start(link("late")).status_code == 403
    assert "We keep your" in cy.get(link("cy")).text
    assert [row["worker"] for row in table(project, "workers")] == ["ada", "invited", "bo", "cy", "dee"]


def test_new_ids_are_limited_by_network_and_by_the_hour(recruiting, clock):
    project = recruiting(recruiting__ids_per_address=1, recruiting__ids_per_hour=2)
    admit(project, "a", {}, "a", "2001:db8::1")
    with pytest.raises(AdmissionError, match="Too many"):
        admit(project, "b", {}, "b", "2001:db8::2")
    admit(project, "b", {}, "b", "2001:db8:1::1")
    with pytest.raises(AdmissionError, match="Too many"):
        admit(project, "c", {}, "c", "203.0.113.1")
    clock.now += 3601
    assert admit(project, "c", {}, "c", "2001:db8::1") == 3


def test_two_wrong_tries_lead_to_the_failure_code_and_reloading_adds_none(served, open_tab):
    project, link = served(5, tutorial__enabled=False, screening__questions=1, screening__tries=2)
    key = answer_key(project)

    def at_the_question(name):
        tab = open_tab(link(name))
        assert tab.advance() == "page"
        tab.page.get_by_label("I agree to take part").check()
        assert tab.advance() == "question"
        right = key[tab.text]
        wrong = [] if right else ["travel"]
        tab.tick(wrong)
        tab.submit()
        tab.feedback.get_by_text("another try").wait_for()
        tab.page.reload()
        tab.wait()
        return tab, right, wrong

    tab, right, _ = at_the_question("second-try")
    tab.tick(right)
    assert (tab.advance(), tab.progress[:5]) == ("question", "Batch")

    tab, _, wrong = at_the_question("wrong-twice")
    tab.tick(wrong)
    time.sleep(2)  # sooner than this, the same answer is taken for a resend
    with tab.page.expect_response("**/annotations*"):
        tab.submit()
    tab.page.goto(link("wrong-twice"))
    assert tab.wait() == "stopped"
    button = tab.page.get_by_role("link", name="Submit this code")
    assert button.get_attribute("href") == "https://app.prolific.com/submissions/complete?cc=SCREENED2"
    assert tab.page.get_by_role("link", name="study_team@example.org").is_visible()
    assert all(url.startswith(("http://127.0.0.1", "blob:", "data:")) for url in tab.requests)
