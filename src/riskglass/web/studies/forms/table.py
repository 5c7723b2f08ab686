"""Correcting how the file is read: as a whole, and column by column."""

import math
from typing import Any

from django import forms

from riskglass.data.io import limits
from riskglass.data.settings import EVERY_COLUMN, ReadSettings
from riskglass.data.wording import quote
from riskglass.web.remedies import CHOICES, LABELS
from riskglass.web.studies.corrections import changed, with_column
from riskglass.web.studies.forms.fields import AUTOMATIC, Lines, choice, offer, whole
from riskglass.web.studies.reading import SampledColumn
from riskglass.web.studies.sources import image_network

ENCODINGS = {
    "utf-8": "Unicode (UTF-8)",
    "utf-16": "Unicode (UTF-16)",
    "cp1252": "Western European",
    "cp1250": "Central European",
    "cp1251": "Cyrillic",
    "cp1253": "Greek",
    "cp1254": "Turkish",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp1257": "Baltic",
    "gb18030": "Chinese, simplified",
    "cp950": "Chinese, traditional",
    "cp932": "Japanese",
    "cp949": "Korean",
}
KINDS = {"numeric": "A number", "ordinal": "Ordered categories", "nominal": "Categories"}
NO_UNIT = "none"
SPARE_ROWS = 2


class LayoutForm(forms.Form):
    sheet = choice(LABELS["sheet"], {})
    header = whole(LABELS["header"], 0, limits.ROWS, help_text="0 if the file has none.")
    header_rows = whole(LABELS["header_rows"], 1, 100)
    last_row = whole(LABELS["last_row"], 1, limits.ROWS)
    separator = choice(LABELS["separator"], CHOICES["separator"])
    encoding = choice(LABELS["encoding"], ENCODINGS)
    decimal = choice(LABELS["decimal"], CHOICES["decimal"])
    date_order = choice(LABELS["date_order"], CHOICES["date_order"])
    missing = Lines("Codes for no value", 2, help_text="In any column, such as 999. One to a line.")
    names = Lines(LABELS["names"], 2, help_text="To replace the file's own: all of them in order, one to a line.")

    def __init__(self, data: Any, settings: ReadSettings, sheets: list[str]) -> None:
        initial = settings.model_dump() | {"missing": settings.missing.get(EVERY_COLUMN, ())}
        super().__init__(data, initial=initial)
        self.settings = settings
        offer(self.fields["sheet"], sheets)
        for key in ("sheet", "separator", "encoding"):
            offer(self.fields[key], [getattr(settings, key)])
        if sheets:
            del self.fields["separator"], self.fields["encoding"]
        elif not settings.sheet:
            del self.fields["sheet"]

    def corrected(self) -> ReadSettings:
        given = dict(self.cleaned_data)
        return changed(with_column(self.settings, EVERY_COLUMN, missing=given.pop("missing")), **given)


class ColumnForm(forms.Form):
    """With a row of three fields for each value that the column holds, and a few spare rows."""

    USES = {"include": LABELS["include"], "exclude": "Leave out", "images": "Paths of images"}
    MEANINGS = {"missing": LABELS["missing"], "not_missing": LABELS["not_missing"]}

    use = choice("Use", USES)
    kinds = choice(LABELS["kinds"], KINDS)
    levels = Lines(
        LABELS["levels"], 4, help_text="For grades or stages: all of them from least to most, one to a line."
    )
    units = Lines(
        LABELS["units"],
        2,
        help_text="If the cells mix units: a line for each, such as “g/dL = 1” and “g/L = 0.1”. The unit with the "
        f"factor 1 is kept. Write “{NO_UNIT}” for numbers without a unit.",
    )
    fill_down = forms.BooleanField(label=LABELS["fill_down"], required=False)

    def __init__(self, data: Any, settings: ReadSettings, column: SampledColumn) -> None:
        self.settings, self.name = settings, column.name
        units = settings.units.get(self.name, {})
        initial = {
            "use": next((key for key in ("exclude", "images", "include") if self.name in getattr(settings, key)), ""),
            "kinds": settings.kinds.get(self.name),
            "levels": settings.levels.get(self.name, ()),
            "units": [f"{unit or NO_UNIT} = {factor!r}".removesuffix(".0") for unit, factor in units.items()],
            "fill_down": self.name in settings.fill_down,
        }
        super().__init__(data, initial=initial)
        if not image_network() and self.name not in settings.images:
            self.fields["use"].choices = {"": AUTOMATIC} | {key: self.USES[key] for key in ("include", "exclude")}
        given = [text for key in (*self.MEANINGS, "recode") for text in getattr(settings, key).get(self.name, ())]
        counts = dict.fromkeys(given, 0) | dict(column.values)
        self.values = [*counts.items(), *[("", 0)] * SPARE_ROWS]
        for place, (text, _) in enumerate(self.values):
            self._add_row(place, text)

    def _add_row(self, place: int, text: str) -> None:
        meaning = next((key for key in self.MEANINGS if text in getattr(self.settings, key).get(self.name, ())), "")
        row = {
            "value": forms.CharField(required=False, max_length=1000, initial=text),
            "meaning": choice("", self.MEANINGS, initial=meaning),
            "recode": forms.CharField(
                required=False, max_length=200, initial=self.settings.recode.get(self.name, {}).get(text)
            ),
        }
        if text:
            row["value"].widget = forms.HiddenInput()
        for (key, field), label in zip(row.items(), ("Value", "Meaning", LABELS["recode"]), strict=True):
            field.widget.attrs["aria-label"] = f"{label}: {text or 'another value'}"
            self.fields[f"{key}-{place}"] = field

    def rows(self) -> list[dict[str, Any]]:
        return [
            {"text": text, "count": count} | {key: self[f"{key}-{place}"] for key in ("value", "meaning", "recode")}
            for place, (text, count) in enumerate(self.values)
        ]

    def clean_units(self) -> dict[str, float]:
        factors = {}
        for line in self.cleaned_data["units"]:
            unit, _, number = map(str.strip, line.rpartition("="))
            try:
                factor = float(number)
            except ValueError:
                factor = math.nan
            if not unit or not 0 < factor < math.inf:
                raise forms.ValidationError(f"Write {quote(line)} as a unit, = and a factor above 0, as in g/L = 0.1.")
            factors["" if unit.lower() == NO_UNIT else unit] = factor
        return factors

    def corrected(self) -> ReadSettings:
        given = self.cleaned_data
        rows = {text: place for place in range(len(self.values)) if (text := given[f"value-{place}"])}
        # A plan may read a value as blank, which an empty box would otherwise undo.
        blanks = {old: new for old, new in self.settings.recode.get(self.name, {}).items() if not new}
        return with_column(
            self.settings,
            self.name,
            **{key: given[key] for key in ("kinds", "levels", "units", "fill_down")},
            **{key: given["use"] == key for key in self.USES},
            **{
                key: [text for text, place in rows.items() if given[f"meaning-{place}"] == key] for key in self.MEANINGS
            },
            recode=blanks | {text: new for text, place in rows.items() if (new := given[f"recode-{place}"])},
        )
