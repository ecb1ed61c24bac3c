"""Typed state that a plugin keeps in the store, about one worker or about the whole project.

State is reached through the class or object that declares it, so it is private to the module that holds the
declaration. It is stored as JSON: a field that is added later needs a default, and one that is dropped is ignored.
"""

from __future__ import annotations

import functools
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Final, Generic, Self, TypeVar, overload

from pydantic import TypeAdapter

if TYPE_CHECKING:
    from gated.engine.transaction import Transaction
    from gated.models import Worker

T = TypeVar("T")
D = TypeVar("D")

_declared: Final[dict[str, str]] = {}


class WorkerState:
    """The base of a dataclass that is kept for each worker. Changes to its fields are saved with the worker.

    ```python
    @dataclass
    class Run(WorkerState, name="same_answer"):
        length: int = 0

    Run.of(turn.worker).length += 1
    ```

    :raises TypeError: if another class has that name.
    """

    _name: ClassVar[str]

    def __init_subclass__(cls, name: str) -> None:
        place = f"{cls.__module__}.{cls.__qualname__}"
        if _declared.setdefault(name, place) != place:
            raise TypeError(f"{place} and {_declared[name]} both keep state under the name {name!r}. Rename one.")
        cls._name = name

    @classmethod
    def of(cls, worker: Worker, stage: str | None = None) -> Self:
        """Give a worker's state, overall or in one stage. At first its fields have their defaults."""
        key = f"{cls._name}/{stage}" if stage else cls._name
        state = worker.state.get(key)
        if not isinstance(state, cls):
            state = worker.state[key] = _adapter(cls).validate_python(state or {})
        return state

    @classmethod
    def clear(cls, worker: Worker, stage: str | None = None) -> None:
        """Forget a worker's state."""
        worker.state.pop(f"{cls._name}/{stage}" if stage else cls._name, None)


def as_json(state: Mapping[str, Any]) -> dict[str, Any]:
    """Turn all that is kept about a worker into JSON."""
    return {
        key: _adapter(type(value)).serializer.to_python(value, mode="json") if isinstance(value, WorkerState) else value
        for key, value in state.items()
    }


def is_declared(name: str) -> bool:
    """Say whether a `WorkerState` has this name."""
    return name in _declared


class StateMap(Generic[T]):
    """Values of one type by key, kept for the whole project. A change is stored by `set`, and by nothing else.

    ```python
    HOLDS = StateMap("budget", Hold)

    HOLDS.set(tx, worker.id, Hold(cents=150))
    ```

    :param name: under which the values are stored. Start it with the plugin's name.
    :param kind: any type that pydantic can read and write as JSON.
    """

    def __init__(self, name: str, kind: type[T]) -> None:
        self._name, self._kind = name, kind

    def within(self, part: str) -> StateMap[T]:
        """Give a separate map of the same type, such as one for each stage."""
        return StateMap(f"{self._name}/{part}", self._kind)

    @overload
    def get(self, tx: Transaction, key: str | int) -> T | None: ...
    @overload
    def get(self, tx: Transaction, key: str | int, default: D) -> T | D: ...
    def get(self, tx: Transaction, key: str | int, default: object = None) -> object:
        """Read one value."""
        text = self.stored(tx, key)
        return default if text is None else _adapter(self._kind).validate_json(text)

    def stored(self, tx: Transaction, key: str | int) -> str | None:
        """Give one value's JSON, to tell whether a large value has changed without parsing it."""
        return tx._state.get(self._name, str(key))

    def all(self, tx: Transaction) -> dict[str, T]:
        """Read every value, by its key as text."""
        read = _adapter(self._kind).validate_json
        return {key: read(text) for key, text in tx._state.all(self._name)}

    def set(self, tx: Transaction, key: str | int, value: T | None) -> None:
        """Write one value. None deletes it."""
        text = None if value is None else _adapter(self._kind).dump_json(value).decode()
        tx._state.set(self._name, str(key), text)

    def update(self, tx: Transaction, values: Mapping[Any, T | None]) -> None:
        """Write several values."""
        for key, value in values.items():
            self.set(tx, key, value)

    def clear(self, tx: Transaction) -> None:
        """Delete every value."""
        self.update(tx, {key: None for key, _ in tx._state.all(self._name)})


class StateValue(Generic[T]):
    """One value that is kept for the whole project, under a `name` such as the plugin's and a `key` of its own.

    :param default: what `get` gives until a value is set. It must not be changed in place.
    """

    def __init__(self, name: str, key: str, kind: Any, default: T) -> None:
        self._map, self._key, self._default = StateMap[T](name, kind), key, default

    def get(self, tx: Transaction) -> T:
        """Read the value."""
        return self._map.get(tx, self._key, self._default)

    def set(self, tx: Transaction, value: T | None) -> None:
        """Write the value. None puts the default back."""
        self._map.set(tx, self._key, value)


class StateBlob:
    """Bytes that are kept for the whole project, such as a trained model."""

    def __init__(self, name: str) -> None:
        self._name = name

    def get(self, tx: Transaction) -> bytes | None:
        """Read the bytes, if there are any."""
        return tx._state.get_blob(self._name)

    def set(self, tx: Transaction, value: bytes | None) -> None:
        """Write the bytes. None deletes them."""
        tx._state.set_blob(self._name, value)


_adapter: Any = functools.cache(TypeAdapter)
