import pytest
from support.votes import DATA


@pytest.fixture
def data():
    if not DATA.is_dir():
        pytest.skip("The public data sets are not beside this checkout.")
    return DATA


@pytest.fixture
def write(tmp_path):
    def write(text, name="votes.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return write
