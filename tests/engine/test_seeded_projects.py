from gated import Project


def test_a_project_that_is_opened_again_with_the_same_seed_gives_new_step_ids(make_project):
    folder, ids = make_project(preset="base").folder, set()
    for _ in range(3):
        with Project.open(folder, seed=1) as project:
            step = project.next_step("w")
            assert project.answer("w", step.id, None if step.kind == "page" else []).accepted
            ids.add(step.id)
    assert len(ids) == 3
