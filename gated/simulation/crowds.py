"""What a simulated crowd is made of, and the crowds that have names."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Final, Literal, Self, TypeAlias

from pydantic import Field, model_validator

from gated.errors import InputError
from gated.files.text import read_text
from gated.plugins.settings import Section, parse_toml, setting, validate

Kind: TypeAlias = Literal["careful", "middling", "spammer", "lazy", "turncoat", "misreader", "acceptor", "colluder"]
Share: TypeAlias = Annotated[float, Field(ge=0, le=1)]
Count: TypeAlias = Annotated[int, Field(ge=1)]

CHEATS: Final = frozenset({"spammer", "lazy", "turncoat", "acceptor", "colluder"})


class Crowd(Section):
    """A crowd file. Each worker draws a value from each range."""

    shares: dict[Kind, Annotated[float, Field(ge=0)]] = setting(
        {"careful": 0.6, "middling": 0.2, "spammer": 0.1, "turncoat": 0.1}, "How common each kind of worker is."
    )
    careful: tuple[Share, Share] = setting((0.87, 0.97), "The share of whole answers that careful workers get right.")
    middling: tuple[Share, Share] = setting((0.65, 0.8), "The same for middling workers.")
    careless: tuple[Share, Share] = setting((0, 0), "The share of questions that a spammer or turncoat does read.")
    turns_after: tuple[Count, Count] = setting((20, 180), "How many answers a turncoat gives before turning.")
    stays: tuple[Count, Count] = setting((40, 400), "How many answers a worker gives before walking away.")
    hard_share: Share = setting(0.2, "The share of items that are hard.")
    hardness: float = setting(4, "How many times likelier a mistake is on a hard item.", ge=1)
    seconds: float = setting(15, "The usual time that an answer takes.", gt=0, le=3600)
    careless_seconds: float = setting(4, "The usual time that an answer takes unread.", gt=0, le=3600)
    suggestions: Share | None = setting(None, "Fill in answers from a stand-in model that is right this often.")
    at_once: int = setting(8, "How many workers are at work together.", ge=1, le=1000)

    def describe(self) -> str:
        """Say who is in the crowd."""
        total, ranges = sum(self.shares.values()), {"careful": self.careful, "middling": self.middling}
        parts = [
            f"{share / total:.0%} {kind}"
            + (" ({:.0%} to {:.0%} right)".format(*ranges[kind]) if kind in ranges else "")
            for kind, share in self.shares.items()
            if share
        ]
        return f"The crowd is {', '.join(parts)}."

    @model_validator(mode="after")
    def _possible(self) -> Self:
        if not any(self.shares.values()):
            raise ValueError("shares names no workers. Give one kind a share above 0")
        for name, value in self:
            if isinstance(value, tuple) and value[0] > value[1]:
                raise ValueError(f"{name} runs from {value[0]} down to {value[1]}. Put the lower number first")
        return self


CROWDS: Final = {
    "mixed": Crowd(),
    "careful": Crowd(shares={"careful": 1}),
    "ordinary": Crowd(shares={"middling": 1}, middling=(0.7, 0.86)),
    "rough": Crowd(shares={"careful": 0.5, "middling": 0.1, "spammer": 0.2, "turncoat": 0.2}),
    "hostile": Crowd(
        shares={"careful": 0.5, "lazy": 0.1, "turncoat": 0.1, "misreader": 0.1, "acceptor": 0.1, "colluder": 0.1},
        suggestions=0.7,
    ),
}


def find_crowd(name: str) -> Crowd:
    """Give the crowd of that name, or read it from that TOML file."""
    if name in CROWDS:
        return CROWDS[name]
    if not Path(name).is_file():
        raise InputError(f"There is no crowd {name!r}. Give a TOML file, or one of: {', '.join(CROWDS)}.")
    return validate(Crowd, parse_toml(read_text(Path(name)), name), name)
