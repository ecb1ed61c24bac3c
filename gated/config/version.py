"""One version of a project's files, with the template and the plugins that they name."""

from __future__ import annotations

import traceback
from collections.abc import Callable, Iterator, Mapping
from types import ModuleType
from typing import Any, Final, TypeVar

import pluggy

from gated import hookspecs
from gated.config.recruiting import Recruiting
from gated.config.settings import ProjectSettings, merged, preset_values
from gated.errors import InputError, PluginError
from gated.language import ENGLISH, Language, speaking
from gated.language.overrides import WORDING_FILE, read_overrides
from gated.plugins import catalogue
from gated.plugins.ordering import in_order
from gated.plugins.settings import PluginSettings, Section, parse_toml, validate
from gated.template import Template

PROJECT_FILE: Final = "project.toml"

S = TypeVar("S", bound=PluginSettings)
T = TypeVar("T")


class Config:
    """Checked settings, and the hooks of the plugins that they switch on.

    :param files: the text of each of the project's TOML files, by name.
    :raises InputError: if a file or a setting is wrong.
    """

    def __init__(self, files: Mapping[str, str]) -> None:
        self.files: Final = files
        own = parse_toml(files[PROJECT_FILE], PROJECT_FILE)
        named = validate(ProjectSettings, _plain(own), PROJECT_FILE)
        kind: type[Template] = catalogue.load("templates", named.template).template
        preset = own.get("preset", kind.preset)
        values = merged(preset_values(preset, named.defaults), kind.defaults, own, {"preset": preset})

        self.project: Final = validate(ProjectSettings, _plain(values), PROJECT_FILE)
        task = validate(kind.Settings, values.pop("task", {}), PROJECT_FILE, "task")
        code = self.project.language
        self.language: Final = Language(code, read_overrides(files.get(WORDING_FILE, ""), code))
        with speaking(self.language):  # a template words its stages once
            self.template: Final = kind(task, files)
            self.stages: Final = {stage.name: stage for stage in self.template.stages}
        self.recruiting: Final = validate(Recruiting, values.pop("recruiting", {}), PROJECT_FILE, "recruiting")
        self.sections: Final[dict[str, Section]] = {"": self.project, "task": task, "recruiting": self.recruiting}
        self.plugins: Final[dict[str, ModuleType]] = {}
        for name, section in values.items():
            if isinstance(section, dict):
                self._add_plugin(name, section)
        self._settings: dict[type, Any] = {type(section): section for section in self.sections.values()}
        self._derived: dict[object, Any] = {}
        self.manager: Final = self._register()
        self.hook: Final = self.manager.hook

    def settings(self, model: type[S]) -> S:
        """Give a plugin's settings. A plugin without a section has its defaults, and is not enabled."""
        if model not in self._settings:
            self._settings[model] = model(enabled=False)
        found: S = self._settings[model]
        return found

    def derived(self, make: Callable[[Config], T]) -> T:
        """Compute something from this version once, such as a plugin's reading of its own file.

        Whoever asks first, it is made in English. Take any words for workers from `language`.
        """
        if make not in self._derived:
            with speaking(ENGLISH):
                self._derived[make] = make(self)
        found: T = self._derived[make]
        return found

    def values(self) -> dict[str, Any]:
        """Give every setting in force, by its dotted name."""
        return {
            f"{name}.{key}".lstrip("."): value
            for name, section in self.sections.items()
            for key, value in section.model_dump(mode="json").items()
        }

    def fixed(self) -> Iterator[str]:
        """Name the settings that cannot change once a worker has answered."""
        for name, section in self.sections.items():
            for key, field in type(section).model_fields.items():
                if isinstance(field.json_schema_extra, dict) and field.json_schema_extra.get("fixed"):
                    yield f"{name}.{key}".lstrip(".")

    def blame(self, error: Exception) -> PluginError | None:
        """Name the plugin whose hook was running when the error was raised, if one was."""
        names = {module.__name__: name for name, module in self.plugins.items()}
        for frame, _ in reversed(list(traceback.walk_tb(error.__traceback__))):
            name, hook = names.get(frame.f_globals.get("__name__", "")), frame.f_code.co_name
            if name and hasattr(hookspecs, hook):
                return PluginError(
                    f"The plugin {name} failed in {hook}: {error!r}. Mend it, or set {name}.enabled = false."
                )
        return None

    def _add_plugin(self, name: str, section: dict[str, Any]) -> None:
        try:
            module = catalogue.load("plugins", name)
        except InputError as error:
            raise InputError(f"{PROJECT_FILE} has a section [{name}], but {error}") from error
        except Exception as error:
            raise PluginError(f"The plugin {name} cannot be loaded: {error!r}. Mend or remove it.") from error
        settings = validate(getattr(module, "Settings", PluginSettings), section, PROJECT_FILE, name)
        self.sections[name] = settings
        if settings.enabled:
            self.plugins[name] = module

    def _register(self) -> pluggy.PluginManager:
        manager = pluggy.PluginManager("gated")
        declared = (specs for plugin in self.plugins.values() for specs in getattr(plugin, "HOOKSPECS", ()))
        for specs in dict.fromkeys((hookspecs, *self.template.hookspecs, *declared)):
            manager.add_hookspecs(specs)
        for name in reversed(in_order(self.plugins)):  # pluggy calls the last one first
            try:
                manager.register(self.plugins[name], name)
                manager.check_pending()
            except (pluggy.PluginValidationError, ValueError) as error:
                raise PluginError(f"The plugin {name} does not fit the hooks: {error}") from error
        return manager


def _plain(values: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if not isinstance(value, dict)}
