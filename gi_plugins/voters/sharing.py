"""Finds voters who share their wrong answers, as those who copy one chatbot do.

Two independent voters agree, beyond chance, at the product of their skills. Those skills follow from how often each
agrees with the gold and with everyone else, so they can be estimated without the pair's own agreement: this is the
tetrad condition of Spearman (1904, doi:10.2307/1412107). A pair is reported if they differ far less often than
follows from it, and have often given one answer together against the gold or the other voters.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, Final, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.special import bdtr

from gi_plugins.voters.groups import Group

FALSE_ALARMS: Final = 0.01
"""The significance level, over all pairs together."""

FAR_LESS: Final = 0.25
"""Hard items make honest voters err together somewhat, so a pair must differ under this share of what is expected."""

FAR_LESS_UNPROVED: Final = 0.1
"""The same, where no gold shows a mistake that they share. They may then be right against a majority of copies."""

FEWEST_SHARED: Final = 5
"""A pair must share this many contradicted answers, and no fewer than the answers on which they differ."""

TRUTH: Final = 0
"""The number of the gold, which is compared like a voter who never errs."""

CROWD: Final = -1
"""Stands for all the voters together."""

ROUNDS: Final = 30


class Answered(NamedTuple):
    """One question's answers, each a voter and a key that like answers share, and its true key if that is known."""

    answers: Sequence[tuple[Hashable, Hashable]]
    truth: Hashable | None = None


def find_groups(questions: Iterable[Answered]) -> list[Group]:
    """Find the clearest group, make one voter of it, and search again.

    Until copies count as one they look skilled, and honest voters who differ from them look as if they erred together.
    """
    left, groups = list(questions), dict[Hashable, Group]()
    while group := _clearest_group(left):
        as_one = dict.fromkeys(group.voters, group.voters[0])
        left = [Answered([*{as_one.get(name, name): key for name, key in one}.items()], truth) for one, truth in left]
        earlier = [groups.pop(voter) for voter in group.voters if voter in groups]
        members = dict.fromkeys(voter for part in (*earlier, group) for voter in part.voters)
        groups[group.voters[0]] = (*earlier, group)[0]._replace(voters=list(members))
    return list(groups.values())


def _clearest_group(questions: Iterable[Answered]) -> Group | None:
    """Test every pair of voters. Give the least likely pair, with all whom other failing pairs link to them."""
    tally = _Tally(questions)
    common, same, shared, proved = (table @ table.T for table in tally.tables())
    pairs = sparse.triu(common, 1).tocoo()
    one, other, count = pairs.row, pairs.col, pairs.data
    if not len(count):
        return None
    differed, together = count - same[one, other], shared[one, other]
    suspect = np.flatnonzero((together >= np.maximum(FEWEST_SHARED, differed)) & (one != TRUTH))
    if not (len(suspect) and (blind := tally.blind_difference(CROWD, CROWD))):
        return None
    due = _least_due(one, other, count, differed, blind)[suspect]
    due = np.minimum(due, [tally.blind_difference(one[pair], other[pair]) for pair in suspect])
    chance = bdtr(differed[suspect], count[suspect].astype(int), due)
    most = np.where(proved[one, other][suspect], FAR_LESS, FAR_LESS_UNPROVED) * due * count[suspect]
    found = (chance * len(count) < FALSE_ALARMS) & (differed[suspect] <= most)
    if not found.any():
        return None
    links, best = suspect[found], chance[found].argmin()
    graph = sparse.coo_array((np.ones(len(links)), (one[links], other[links])), common.shape)
    component, pair = connected_components(graph, directed=False)[1], links[best]
    members = [name for name, voter in tally.voters.items() if component[voter] == component[one[pair]]]
    return Group(members, *map(round, (count[pair], differed[pair], due[found][best] * count[pair], together[pair])))


class _Tally:
    """Numbers the voters, and notes which questions each answered and which side they took."""

    def __init__(self, questions: Iterable[Answered]) -> None:
        self.voters: dict[Hashable, int] = {None: TRUTH}
        self._habits: defaultdict[int, Counter[Hashable]] = defaultdict(Counter)
        self._rows: list[tuple[int, int, int, bool, bool]] = []
        sides = 0
        for number, (answers, truth) in enumerate(questions):
            by_key: defaultdict[Hashable, list[int]] = defaultdict(list)
            for name, key in answers:
                by_key[key].append(voter := self.voters.setdefault(name, len(self.voters)))
                self._habits[voter][key] += 1
                self._habits[CROWD][key] += 1
            if truth is not None:
                by_key[truth].append(TRUTH)
            sizes = [*sorted(map(len, by_key.values()), reverse=True), 0]
            for key, side in by_key.items():
                rival = sizes[len(side) == sizes[0]]
                # Without any two of its voters, a contradicted answer has no more votes than its strongest rival.
                contradicted = rival >= max(1, len(side) - 2) if truth is None else key != truth
                self._rows += [(voter, number, sides, contradicted, truth is not None) for voter in side]
                sides += 1

    def tables(self) -> list[Any]:
        """Give matrices of voters by their questions, their sides, those contradicted, and those known to be wrong."""
        voter, question, side, contradicted, known = np.array(self._rows or [(0, 0, 0, False, False)]).T
        ones = np.ones(len(voter))
        against = ones * contradicted
        return [
            sparse.csr_array((values, (voter, column)), (len(self.voters), column.max() + 1))
            for values, column in ((ones, question), (ones, side), (against, side), (against * known, side))
        ]

    def blind_difference(self, one: int, other: int) -> float:
        """Give how often two voters would differ if each gave their usual answers at random."""
        first, second = self._habits[one], self._habits[other]
        return 1 - sum(count * second[key] for key, count in first.items()) / (first.total() * second.total())


def _least_due(
    one: NDArray[Any], other: NDArray[Any], count: NDArray[Any], differed: NDArray[Any], blind: float
) -> NDArray[Any]:
    """Give the rate at which each pair should differ, going by the other pairs, less one standard error.

    :param blind: how often two answers drawn at random differ.
    """
    voter, partner = np.r_[one, other], np.r_[other, one]
    count, differed = np.r_[count, count], np.r_[differed, differed]
    kappa, skill = 1 - differed / count / blind, np.ones(voter.max() + 1)

    def elsewhere(values: NDArray[Any]) -> NDArray[Any]:
        sums: NDArray[Any] = np.maximum(np.bincount(voter, values)[voter] - values, 1e-9)
        return sums

    for _ in range(ROUNDS):  # alternating least squares, in half steps
        weight = count * skill[partner]
        fitted = np.bincount(voter, weight * kappa) / np.maximum(np.bincount(voter, weight * skill[partner]), 1e-9)
        skill = (skill + np.clip(fitted, 0, 1)) / 2
        skill[TRUTH] = 1
    weight = count * skill[partner]
    evidence = elsewhere(weight * skill[partner])
    own = np.clip(elsewhere(weight * kappa) / evidence, 0, 1)
    rate = (elsewhere(differed) + 1) / (elsewhere(count) + 2)
    error = np.hypot(*np.split(np.sqrt(rate * (1 - rate) / evidence), 2))
    least: NDArray[Any] = np.clip(blind * (1 - np.multiply(*np.split(own, 2))) - error, 0, 1)
    return least
