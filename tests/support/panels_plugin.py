"""A plugin that adds one of everything to the console."""

from gated import (
    Bar,
    ConsolePage,
    DataTable,
    Figure,
    LineChart,
    Panel,
    PluginSettings,
    SettingsCard,
    WorkerScore,
    hookimpl,
    setting,
)

TEXT = "<img src=x onerror=alert(1)>{{7*7}}"


def everything(place):
    yield Panel(
        f"Panel of {place}",
        [
            Figure(TEXT, 1234, about=TEXT),
            Figure("Cost", 250, "money"),
            Figure("Words", TEXT),
            Bar(TEXT, 0.5, interval=(0.25, 0.75)),
            Bar("Unknown", None),
            Bar("Of nothing", 3, "count", whole=0),
            LineChart({f"{TEXT}{n}": [(0, 0), (1, n / 10)] for n in range(5)}, y="percent", x_title=TEXT),
            DataTable([TEXT, "Share", "Year"], [[TEXT, 0.25, 2031], [None, None, None]], {"Share": "percent"}),
            TEXT,
        ],
        TEXT,
    )
    yield Panel(TEXT, [], empty="Nothing so far.")


SETTINGS_CARD = SettingsCard("Own card", page="recruiting", editable=("greeting",), offer="Greet workers")


class Settings(PluginSettings):
    greeting: str = setting("Hello", "What workers read.")
    program: str = setting("true", "What the server runs.")


@hookimpl
def overview_panels():
    return everything("the overview")


@hookimpl
def worker_panels(worker):
    return everything(worker.name)


@hookimpl
def item_panels(item):
    return everything(f"item {item}")


@hookimpl
def console_pages():
    return {"own": ConsolePage(f"Own {TEXT}", lambda tx: everything("a page"), TEXT)}


@hookimpl
def worker_scores():
    yield WorkerScore(TEXT, {1: 0.2, 2: 0.9}, "percent")


@hookimpl
def accuracy_curves(worker):
    return {"Own estimate": [(worker.created, 0.5), (worker.created + 60, 0.75)]}


@hookimpl
def adjudication_queues():
    return {"odd": [1, 3, 999]}
