"""Whose each row is, and which visit it records: the fields of “Choose and run” that say so."""

from django import forms

from riskglass.data.settings import ReadSettings
from riskglass.web.remedies import CHOICES, LABELS, NO_PATIENT_COLUMN
from riskglass.web.studies.corrections import OF_THE_VISITS, changed, with_patient, without
from riskglass.web.studies.forms.fields import AUTOMATIC, choice, offer, several
from riskglass.web.studies.reading import Sample
from riskglass.web.studies.sources import PATIENT_PATTERNS

NO_PATIENT = "(none)"


class RowFields(forms.Form):
    """Each field but the first two is a setting of the same name."""

    patient = choice(LABELS["patient"], {NO_PATIENT: NO_PATIENT_COLUMN})
    patient_within = several(
        LABELS["patient_within"], "None", help_text="Such as the centre, if each numbers its patients from 1."
    )
    patient_pattern = choice(LABELS["patient_pattern"], PATIENT_PATTERNS)
    patient_confirmed = forms.BooleanField(label=LABELS["patient_confirmed"], required=False)
    patient_runs = several(LABELS["patient_runs"], "None", help_text="Such as age, where no column has the patient.")
    patient_cycle = choice(LABELS["patient_cycle"], {}, "None", help_text="Such as the eye: right, left, right.")
    matched_sets = choice(
        LABELS["matched_sets"], {}, "None", help_text="Different patients who stay together in validation."
    )
    visit = choice(LABELS["visit"], {}, help_text="To take the predictors from one visit and the outcome from another.")
    predictor_visit = choice(LABELS["predictor_visit"], {}, "Ask")
    outcome_visit = choice(LABELS["outcome_visit"], {}, "Ask")
    earlier_visits = several(LABELS["earlier_visits"], AUTOMATIC, help_text="Such as screening, before baseline.")
    carry_forward = several(LABELS["carry_forward"], AUTOMATIC, help_text="Where the predictors’ visit is blank.")
    repeated_visit = choice(LABELS["repeated_visit"], CHOICES["repeated_visit"], "Ask")
    keep_visits = forms.BooleanField(label=LABELS["keep_visits"], required=False)

    def offer_rows(self, settings: ReadSettings, sample: Sample) -> None:
        """Fill the lists, and keep only the fields that bear on this table as it is now read."""
        *within, patient = settings.patient_columns or (NO_PATIENT if settings.independent_rows else None,)
        self.initial.update(patient=patient, patient_within=within)
        columns = ("patient_within", "patient_runs", "patient_cycle", "matched_sets", "visit", "carry_forward")
        visits = sorted(text for each in sample.columns if each.name == settings.visit for text, _ in each.values)
        options = dict.fromkeys(("patient", *columns), sample.names)
        options |= dict.fromkeys(("predictor_visit", "outcome_visit", "earlier_visits"), visits)
        for key, values in options.items():
            given = self.initial[key]
            offer(self.fields[key], [*values, *(given if isinstance(given, list | tuple) else [given])])
        offer(self.fields["patient_pattern"], [settings.patient_pattern], "As the plan says")
        is_wanted = {
            **dict.fromkeys(("patient_within", "patient_pattern", "patient_confirmed"), bool(settings.patient)),
            **dict.fromkeys(("patient_runs", "patient_cycle"), patient is None),
            **dict.fromkeys(OF_THE_VISITS, bool(settings.visit) and not settings.keep_visits),
        }
        for key, wanted in is_wanted.items():
            if not wanted:
                del self.fields[key]

    def has_unusual_rows(self) -> bool:
        return any(self[key].value() for key in FOLDED if key in self.fields)

    def with_rows(self, before: ReadSettings) -> ReadSettings:
        """Only the fields that were changed are applied. What was said of another patient or visit column lapses."""
        given = {key: self.cleaned_data[key] for key in self.changed_data if key in RowFields.base_fields}
        patient, within = given.pop("patient", self.initial["patient"]), given.pop("patient_within", None)
        settings = changed(before, **given)
        if "earlier_visits" in given and not given["earlier_visits"]:
            settings = without(settings, ["earlier_visits"])
        if "predictor_visit" in given:
            settings = without(settings, {"earlier_visits"} - given.keys())
        if "visit" in given:
            settings = without(settings, OF_THE_VISITS)
        if patient == self.initial["patient"] and within is None:
            return settings
        if patient in (None, NO_PATIENT):
            settings = without(with_patient(settings, ()), ["patient_runs", "patient_cycle"])
            return changed(settings, independent_rows=patient == NO_PATIENT)
        others = (name for name in self.cleaned_data.get("patient_within", ()) if name != patient)
        return with_patient(settings, (*others, patient))


FOLDED = tuple(key for key in RowFields.base_fields if key != "patient")
