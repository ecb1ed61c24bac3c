"""Draws a forecast: cost against quality, what an expert would add, and who was stopped."""

from __future__ import annotations

from pathlib import Path

from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from gated.errors import InputError
from gated.models import Record
from gated.simulation.report import kinds


def check_path(path: Path) -> None:
    """Raise InputError, before the simulation is run, if the plot could not be written."""
    if path.suffix.lower().lstrip(".") not in FigureCanvasBase.get_supported_filetypes():
        raise InputError(f"A plot cannot be written as {path.name}. End its name in .png, .svg or .pdf.")
    if not path.parent.is_dir():
        raise InputError(f"There is no folder {path.parent} for the plot. Make it, or choose another with --plot.")


def plot(found: Record, path: Path) -> None:
    """Write the plot, in the format of the file's extension."""
    figure = Figure(figsize=(14, 4), layout="constrained")
    trade, expert, stops = figure.subplots(1, 3)
    names, height = kinds(found), 0.8 / len(found["presets"])
    for number, (preset, one) in enumerate(found["presets"].items()):
        cost, accuracy, colour = one["cents_per_label"], one["accuracy"], f"C{number}"
        if cost and accuracy:
            trade.errorbar(cost["value"], accuracy["value"], _arms([accuracy]), _arms([cost]), "o", color=colour)
            settled = f"{one['settled']['value']:.0%} of items settled"
            trade.annotate(settled, (cost["value"], accuracy["value"]), (5, 5), textcoords="offset points", size=9)
        curve = {int(percent): share["value"] for percent, share in one["accuracy_with_expert"].items() if share}
        expert.plot(list(curve), list(curve.values()), ".-", color=colour)
        shares = list(one["stopped"].values())
        places = [names.index(kind) - 0.4 + height * (number + 0.5) for kind in one["stopped"]]
        stops.barh(places, [share["value"] for share in shares], height, xerr=_arms(shares), color=colour, label=preset)
    trade.margins(0.3, 0.1)
    trade.set(xlabel="Cents a label", ylabel="Settled labels right", title="Cost and quality")
    trade.yaxis.set_major_formatter(PercentFormatter(1))
    expert.set(xlabel="Items that an expert answers, doubtful first", ylabel="All items right", title="With an expert")
    expert.xaxis.set_major_formatter(PercentFormatter(100))
    expert.yaxis.set_major_formatter(PercentFormatter(1))
    stops.set(yticks=range(len(names)), yticklabels=names, xlim=(0, 1.02), title="Workers stopped")
    stops.xaxis.set_major_formatter(PercentFormatter(1))
    stops.invert_yaxis()
    figure.legend(loc="outside lower center", ncols=4, frameon=False, title="Simulated, with 95% intervals")
    figure.savefig(path, dpi=120)


def _arms(figures: list[Record]) -> list[list[float]]:
    return [[0 if one[end] is None else abs(one[end] - one["value"]) for one in figures] for end in ("low", "high")]
