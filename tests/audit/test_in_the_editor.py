"""An expert in Label Studio's editor."""

from support.crowd import table

from gated import invite


def test_an_expert_gives_a_whole_label_where_workers_give_it_in_stages(make_project, serve, open_tab):
    project = make_project(
        [{"id": "t", "text": "Nobody is named here."}], "liu2016", "entities", task__labels_per_stage=2, votes=1
    )
    with project.write() as tx:
        voter = tx.workers.enrol("voter").id
        for task in tx.tasks.of_item(1).values():
            tx.votes.add(task, voter, [])
    serve(project)
    tab = open_tab(invite(project, "eve", role="expert")[0])
    assert tab.wait() == "question"
    assert len(project.next_step("eve").options) > 2
    tab.page.get_by_label("Nothing to mark").check()
    assert tab.advance() == "finished"
    assert [row["settled_by"] for row in table(project, "labels")] == ["expert"]
    assert tab.errors == []
