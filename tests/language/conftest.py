import pytest
from support.pseudo import pseudo_language


@pytest.fixture(scope="module")
def pseudo(tmp_path_factory):
    """The code of a language whose every sentence is ours in Cyrillic letters, so that any Latin word was left out."""
    with pseudo_language(tmp_path_factory.mktemp("pseudo")) as code:
        yield code
