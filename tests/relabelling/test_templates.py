"""Changes of labels in each kind of task, and in configs."""

import re
import tomllib

import pytest
from support.crowd import Annotator, table, write_jsonl
from support.relabelling import change, items_in, labels, work

from gated import ImportRequest, InputError, import_files
from gated.config import tutorial_file

TEXT = '<View>\n  <Text name="text" value="$text"/>\n{}\n</View>'
CHOICES = TEXT.format("""  <!-- kept -->
  <Choices name="kind" toName="text" required="true">
    <Choice value="cat"/>
    <Choice value="Dog" alias="dog"/>
    <Choice value="fish"/>
  </Choices>
  <Rating name="stars" toName="text" visibleWhen="choice-selected" whenTagName="kind" whenChoiceValue="cat"/>""")
REGIONS = TEXT.format(
    '<Labels name="kind" toName="text"><Label value="cat"/><Label value="dog"/><Label value="fish"/></Labels>'
)


def marks(text):
    return [(*found.span(1), found[1]) for found in re.finditer(r"<(\w+)>", text)]


def items(*truths):
    return [
        {"id": f"t{n}", "text": f"Item {n} " + " ".join(f"<{one}>" for one in own.split())}
        for n, own in enumerate(truths)
    ]


def entry(kind, **value):
    return {"from_name": "kind", "to_name": "text", "type": kind, "value": value}


@pytest.fixture
def from_config(make_project, tmp_path):
    def make(xml, *truths):
        (tmp_path / "form.xml").write_text(xml)
        return make_project(items(*truths), "base", "config", str(tmp_path / "form.xml"), votes=1)

    return make


def test_relations_keep_their_gold_marks_facts_and_model_of_quality(make_project, tmp_path):
    project = make_project(24, "adaptive")
    facts = write_jsonl(tmp_path / "f.jsonl", [{"subject": "Person4", "relation": "travel", "object": "Place4"}])
    import_files(project, "facts", ImportRequest([facts]))
    for name in "abc":
        Annotator(project, name).run()
    before, scored = labels(project), len(table(project, "gold-answers"))
    assert len(before) == 24
    change(project, renamed={"travel": "visited", "place_of_birth": "lived_in"})
    names = {"travel": "visited", "place_of_birth": "lived_in"}
    assert labels(project) == {key: [names.get(one, one) for one in own] for key, own in before.items()}
    assert [row["right"] for row in table(project, "gold-answers")] == [True] * scored
    assert ["visited"] in [row["distant"] for row in table(project, "distant")]
    change(project, added=["studied_in"], split_from={"studied_in": ["lived_in"]})
    assert {key for key in before if key not in labels(project)} == {f"s{n}" for n in range(24) if n % 6 in (1, 2)}


def test_entities_stay_in_their_subsets_and_only_the_new_label_s_is_asked_again(make_project, tmp_path):
    (tmp_path / "set.toml").write_text("".join(f'[[labels]]\nname = "{name}"\n' for name in "abcdef"))
    project = make_project(items("a d", "b", "e f"), "base", "entities", str(tmp_path / "set.toml"), votes=1)

    def spans(**means):
        def answer(step):
            found = (
                {"start": start, "end": end, "label": means.get(name, name)} for start, end, name in marks(step.text)
            )
            return [span for span in found if span["label"] in step.options]

        return answer

    def found():
        return {key: "".join(span["label"] for span in own) for key, own in labels(project).items()}

    work(project, "w", spans())
    change(project, added=["g"], split_from={"g": ["e"]})
    assert [stage.names for stage in project.config.stages.values()] == [[*"abc"], [*"defg"]]
    assert items_in(work(project, "w", spans(e="g"))) == [2]
    change(project, renamed={"a": "d"})
    assert found() == {"t0": "dd", "t1": "b", "t2": "gf"}
    change(project, retired=["b"])
    assert items_in(work(project, "w", spans())) == [1]
    assert found() == {"t0": "dd", "t1": "", "t2": "gf"}
    with (project.path / "labels.toml").open("a") as file:
        file.write('\n[[labels]]\nname = "h"\n[[subsets]]\nname = "more"\nlabels = ["h"]\n')
        file.write('[changes]\nadded = ["h"]\n')
    project.reload()
    assert {step.stage for step in work(project, "w", spans())} == {"more"}
    assert found() == {"t0": "dd", "t1": "", "t2": "gf"}
    with pytest.raises(InputError, match=r"stage more .* cannot go"):
        change(project, retired=["h"])


def test_a_config_s_choices_change_by_command_and_its_conditions_follow(from_config):
    project = from_config(CHOICES, "cat", "dog", "fish")
    stars = {"from_name": "stars", "to_name": "text", "type": "rating", "value": {"rating": 4}}

    def choose(step):
        return [entry("choices", choices=[name := marks(step.text)[0][2]]), *[stars] * (name == "cat")]

    work(project, "w", choose)
    change(project, {"lynx": {"definition": "Has tufts."}}, renamed={"cat": "lynx", "dog": "hound"})
    change(project, added=["eel"], split_from={"eel": ["fish"]})
    assert labels(project) == {
        "t0": [entry("choices", choices=["lynx"]), stars],
        "t1": [entry("choices", choices=["hound"])],
    }
    assert project.config.stages["result"].options[0].definition == "Has tufts."
    xml = (project.path / "config.xml").read_text()
    assert "<!-- kept -->" in xml and 'whenChoiceValue="lynx"' in xml and '\n    <Choice value="eel" />\n  </' in xml
    assert items_in(work(project, "w", lambda step: [entry("choices", choices=["eel"])])) == [2]


def test_a_config_s_regions_follow_an_edit_by_hand(from_config):
    project = from_config(REGIONS, "cat dog", "fish", "dog")

    def mark(step):
        return [
            entry("labels", start=start, end=end, text=name, labels=[name]) | {"id": str(start)}
            for start, end, name in marks(step.text)
            if name in step.options
        ]

    def found():
        return {key: [one["value"]["labels"][0] for one in own] for key, own in labels(project).items()}

    work(project, "w", mark)
    (project.path / "config.xml").write_text(REGIONS.replace('"cat"', '"pet"').replace('<Label value="dog"/>', ""))
    with pytest.raises(InputError, match=r"gone: cat, dog\. These are new: pet"):
        project.reload()
    with (project.path / "labels.toml").open("a") as file:
        file.write('[changes]\nrenamed = {cat = "pet", dog = "pet"}\n')
    project.reload()
    assert found() == {"t0": ["pet", "pet"], "t1": ["fish"], "t2": ["pet"]}
    change(project, retired=["fish"])
    assert items_in(work(project, "w", mark)) == [1]
    assert found() == {"t0": ["pet", "pet"], "t1": [], "t2": ["pet"]}


def test_a_taxonomy_s_choice_cannot_be_renamed(from_config):
    xml = TEXT.format('<Taxonomy name="kind" toName="text"><Choice value="cat"/><Choice value="dog"/></Taxonomy>')
    project = from_config(xml, "cat")
    work(project, "w", lambda step: [entry("taxonomy", taxonomy=[["cat"]])])
    (project.path / "config.xml").write_text(xml.replace("cat", "lynx"))
    with pytest.raises(InputError, match="the choice 'cat' of “kind” cannot be renamed"):
        project.reload()


def test_a_kind_of_task_that_cannot_follow_a_change_refuses_it(make_project):
    project = make_project(3, "base", "relations-clustered")
    step = project.next_step("w")
    assert step.kind == "question"
    with pytest.raises(InputError, match="of the kind relations-clustered, labels cannot"):
        change(project, renamed={step.options[0]: "other"})


@pytest.mark.parametrize("text", ["One\r\ntwo", "\nOne\ntwo", 'One\n"""two\\'])
def test_a_rewritten_tutorial_keeps_each_character_of_its_practice(text):
    written = tutorial_file.written("", [{"title": "A", "practice": [{"text": text}]}])
    assert tomllib.loads(written.replace("\r\n", "\n"))["pages"][0]["practice"][0]["text"] == text
