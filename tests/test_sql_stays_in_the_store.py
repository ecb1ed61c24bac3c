"""Only gated/store, and a plugin's own migrations, hold SQL or reach a connection."""

import ast
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
STORE = ROOT / "gated" / "store"
PACKAGES = ("gated", "gi_plugins", "task_templates", "relations", "ml_backend", "examples")
SQL = re.compile(
    r"\bSELECT\b.*\bFROM\b|\bSELECT (\d|\w+\()|\bINSERT (OR \w+ )?INTO\b|\bUPDATE \S+ SET\b|\bDELETE FROM\b|\bPRAGMA \w"
    r"|\b(CREATE|DROP|ALTER) (TABLE|INDEX|SCHEMA)\b|\bVACUUM\b|\b(WHERE|JOIN|ORDER BY|GROUP BY|IS NULL|IS NOT NULL)\b",
    re.DOTALL,
)
CONNECTION = {"exec_driver_sql", "raw_connection", "outside_transaction", "alchemy", "executemany"}
WRITES_STATE = re.compile(r"(INTO|UPDATE|DELETE FROM) notes\b")


def breaches(source, may_hand_over=False):
    """List the lines that hold SQL, or reach a connection.

    :param may_hand_over: the code may pass a transaction's session on to the store, but not use it.
    """
    found = []
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Constant(str(text)) if SQL.search(text):
                found.append(node.lineno)
            case ast.Attribute(value=ast.Attribute(attr="_db")):
                found.append(node.lineno)
            case ast.Attribute(attr=name) if name in CONNECTION or (name in ("_db", "database") and not may_hand_over):
                found.append(node.lineno)
    return found


def sources():
    return [file for package in PACKAGES for file in (ROOT / package).rglob("*.py") if "migrations" not in file.parts]


def test_no_sql_and_no_connection_outside_the_store():
    found = {
        f"{file.relative_to(ROOT)}:{line}"
        for file in sources()
        if not file.is_relative_to(STORE)
        for line in breaches(file.read_text(), may_hand_over=file.is_relative_to(ROOT / "gated"))
    }
    assert not found, " ".join(sorted(found))


def test_one_module_writes_plugins_state_since_writers_remember_it():
    assert [file for file in sources() if WRITES_STATE.search(file.read_text())] == [STORE / "state.py"]


@pytest.mark.parametrize("line", ['f"SELECT {x} FROM y WHERE z"', '"UPDATE a SET b = 1"', "tx._db", "project.database"])
def test_a_breach_is_found(line):
    assert breaches(f'"Select a task from the queue"\n{line}') == [2]
