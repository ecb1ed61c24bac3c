"""A tagger that knows a few names, and a worker who answers what a project asks."""

NAMES = {"PERSON": ["Ada Lovelace", "Bo", "Di", "Eve"], "GPE": ["London", "Zürich", "Rome"]}


def ruler(folder):
    """Save a spaCy pipeline that finds the names, and Cy and Oz, and give its folder."""
    import spacy

    if not (path := folder / "pipeline").exists():
        names = [*((label, name) for label in NAMES for name in NAMES[label]), ("PERSON", "Cy"), ("GPE", "Oz")]
        nlp = spacy.blank("en")
        nlp.add_pipe("entity_ruler").add_patterns([{"label": label, "pattern": name} for label, name in names])
        nlp.to_disk(path)
    return str(path)


def ask(project, answer, most, worker="w"):
    """Have one worker give `answer(step)` to up to `most` questions, and list those."""
    steps = []
    while len(steps) < most and (step := project.next_step(worker)).id:
        assert project.answer(worker, step.id, answer(step) if step.kind == "question" else None).accepted
        steps += [step] * (step.kind == "question")
    return steps
