"""A project's stored figures of agreement, and the panels that show them in the overview and the report."""

from __future__ import annotations

from typing import Final

from pydantic import BaseModel

from gated import Bar, Config, DataTable, Panel, Stage

REPORTED: Final = {
    "pairwise": "Pairs that agree",
    "fleiss_kappa": "Fleiss's κ",
    "krippendorff_alpha": "Krippendorff's α",
}


class Coefficient(BaseModel):
    """A measure of agreement with its 95% interval. All three are None if it could not be computed."""

    value: float | None
    low: float | None
    high: float | None


class LabelFigures(BaseModel):
    """The coefficients of one label, by name."""

    agreement: dict[str, Coefficient]


class StageFigures(LabelFigures):
    """The coefficients of a stage's whole answers, those of each label, and CrowdTruth's mean scores."""

    votes: int
    kind: str = ""
    labels: dict[str, LabelFigures]
    mean_item_quality: float | None
    mean_worker_quality: float | None


class Summary(BaseModel):
    """The figures of each stage that has votes."""

    stages: dict[str, StageFigures] = {}


def overview_panel(config: Config, summary: Summary) -> Panel:
    """Draw Krippendorff's alpha for each stage or, if there is only one, for its whole answers and each label."""
    stages = _current(config, summary)
    rows: list[tuple[str, LabelFigures]] = [(stage.title, figures) for stage, figures in stages]
    if len(stages) == 1:
        ((stage, whole),) = stages
        rows = [("Whole answers", whole)]
        rows += [(option.title, whole.labels[option.name]) for option in stage.options if option.name in whole.labels]
    alphas = ((title, figures.agreement["krippendorff_alpha"]) for title, figures in rows)
    bars = [
        Bar(title, alpha.value, interval=(alpha.low, alpha.high), tone="good" if number < len(stages) else "")
        for number, (title, alpha) in enumerate(alphas)
        if alpha.low is not None and alpha.high is not None
    ]
    about = "Krippendorff's alpha: 1 is full agreement, and 0 is chance"
    return Panel("Agreement", bars, about, empty="Agreement is measured once items have two votes.")


def report_panel(config: Config, summary: Summary) -> Panel:
    """Lay out a table of coefficients for each stage in which some item has two votes."""
    content: list[DataTable | str] = []
    for stage, whole in _current(config, summary):
        if whole.agreement["pairwise"].value is None:
            continue
        first = "Each span that anybody marked" if whole.kind == "spans" else "The whole answer"
        rows = [
            [title, *(_with_interval(figures.agreement[name]) for name in REPORTED)]
            for title, figures in [(first, whole), *_by_label(stage, whole)]
        ]
        content.append(f"{stage.title}: agreement among the {whole.votes:,} votes that count, with 95% intervals.")
        content.append(DataTable(["On", *REPORTED.values()], rows))
        if whole.mean_item_quality is not None and whole.mean_worker_quality is not None:
            content.append(
                f"CrowdTruth's mean quality is {whole.mean_item_quality:.2f} for items "
                f"and {whole.mean_worker_quality:.2f} for workers."
            )
    if content and config.project.votes == "adaptive":
        content.append(
            "Further votes were bought where a label was in doubt, so these figures lean towards the harder items."
        )
    return Panel("Agreement", content, empty="No question has two votes to compare.")


def _current(config: Config, summary: Summary) -> list[tuple[Stage, StageFigures]]:
    return [(config.stages[name], figures) for name, figures in summary.stages.items() if name in config.stages]


def _by_label(stage: Stage, whole: StageFigures) -> list[tuple[str, LabelFigures]]:
    titles = {option.name: option.title for option in stage.options}
    return [(titles.get(name, name.capitalize()), figures) for name, figures in whole.labels.items()]


def _with_interval(one: Coefficient) -> str:
    return "–" if one.value is None else f"{one.value:.2f} [{one.low:.2f}, {one.high:.2f}]"
