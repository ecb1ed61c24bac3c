import contextlib

import pytest
from support.faults import Study
from support.services import Postgres, Redis


@pytest.mark.parametrize("shared", [False, True], ids=["sqlite", "postgresql"])
def test_nothing_is_lost_or_doubled_by_each_kind_of_fault(tmp_path, studio, shared):
    with contextlib.ExitStack() as stack:
        servers = [stack.enter_context(server()) for server in (Postgres, Redis) if shared]
        study = Study(tmp_path / "study", tmp_path, 1, studio, *servers)
        kinds = [kind for kind in study.faults if shared or kind != "kill -9 `gated serve`"]
        harm = study.run(kinds)
    assert harm == dict.fromkeys(harm, 0)
    assert study.struck == dict.fromkeys(kinds, 1)
    assert study.resent > 0
