"""Changes to the settings that concern single columns."""

from collections.abc import Collection
from typing import Any

from riskglass.data.settings import EVERY_COLUMN, ReadSettings
from riskglass.data.wording import match_name

LISTS = ("exclude", "include", "set_aside", "images", "fill_down")
TABLES = ("missing", "not_missing", "kinds", "levels", "recode", "units")


def changed(settings: ReadSettings, **changes: Any) -> ReadSettings:
    """Unlike `ReadSettings.updated`, this takes None to unset a key."""
    return ReadSettings().updated(**settings.model_dump() | changes)


def with_column(settings: ReadSettings, name: str, **choices: Any) -> ReadSettings:
    """Each choice is whether a list holds the column, or the column's entry in a table. An empty one is none."""
    changes: dict[str, Any] = {}
    for key, choice in choices.items():
        given = getattr(settings, key)
        if key in LISTS:
            changes[key] = [other for other in given if other != name] + [name] * bool(choice)
        else:
            changes[key] = {other: given[other] for other in given if other != name} | (
                {name: choice} if choice else {}
            )
    return changed(settings, **changes)


def with_use(settings: ReadSettings, used: Collection[str], unused: Collection[str]) -> ReadSettings:
    """A column that the user had left out goes back to the audit's judgement; any other overrules it."""
    excluded, unused_names = set(settings.exclude), set(unused)
    include = [*settings.include, *(name for name in used if name not in excluded)]
    return changed(
        settings,
        exclude=[name for name in dict.fromkeys([*settings.exclude, *unused]) if name not in used],
        include=[name for name in dict.fromkeys(include) if name not in unused_names],
    )


def absent_columns(settings: ReadSettings, names: list[str]) -> list[str]:
    """Those that the settings name and the table lacks, as after a change of sheet or file."""
    named = [
        settings.outcome,
        *settings.patient_columns,
        *(name for key in LISTS + TABLES for name in getattr(settings, key)),
    ]
    known = {None, EVERY_COLUMN, *names}
    return [name for name in dict.fromkeys(named) if name and name not in known and not match_name(name, names)]


def without_columns(settings: ReadSettings, names: Collection[str]) -> ReadSettings:
    gone = set(names)
    changes: dict[str, Any] = {key: [name for name in getattr(settings, key) if name not in gone] for key in LISTS}
    for key in TABLES:
        changes[key] = {name: entry for name, entry in getattr(settings, key).items() if name not in gone}
    if settings.outcome in gone:
        changes |= dict.fromkeys(("outcome", "event", "task"))
    if gone.intersection(settings.patient_columns):
        changes |= dict.fromkeys(("patient", "patient_pattern"))
    return changed(settings, **changes)
