"""The console asks for an audit, invites the expert, and shows what they found."""

import random

from support.auditing import Corpus


def test_from_no_audit_to_a_certificate(make_project, manage):
    project = make_project(items=150, preset="base", votes=1, target__accuracy=0.9)
    manager = manage(project)
    assert "Accuracy is not measured" in manager.get("overview")
    assert "invite an expert" in manager.get("overview")
    assert "/join/" in manager.post("recruiting/invite", names="eve", expert="true")
    corpus = Corpus(project, random.Random(0))
    corpus.vote(0.85)
    corpus.expert()
    overview = manager.get("overview")
    assert "Certified: at least 90% of the labels are right, at a risk of 5%." in overview
    assert f"{corpus.accuracy['estimate']:.1%}" in overview
    assert "Cost against accuracy" in overview
    assert "Precision and recall" in manager.get("plugins/accuracy")
    assert "eve" not in manager.get("workers").split()
