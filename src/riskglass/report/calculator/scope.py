"""Which models can be a calculator."""

from riskglass.data.wording import quote
from riskglass.messages import Message, Remedy
from riskglass.model.description import DESCRIBED
from riskglass.model.model import Model

MOST_VARIABLES = 1000


def refusal(model: Model) -> str:
    """Why the model can have no calculator, and what to do. Empty if it can have one."""
    instead = "`riskglass explain` and the web app work with every model."
    variables = model.schema.variables
    if model.scorer.kind not in DESCRIBED:
        return (
            f"The model {model.name!r} is neither additive nor a rule set, so it has no offline calculator. "
            f"Fit ebm, regression, bayes, rules, least-squares or steepest-descent. {instead}"
        )
    if model.holds_rows:
        return (
            f"The model {model.name!r} cannot be shared without showing its patients' values, so it has no offline "
            f"calculator. Fit it again. {instead}"
        )
    if images := [variable.name for variable in variables if variable.image]:
        return f"The model scores the images in {quote(images[0])}, which an offline calculator cannot do. {instead}"
    if len(variables) > MOST_VARIABLES:
        return Message(
            f"The model has {len(variables):,} variables, and a calculator asks for at most {MOST_VARIABLES:,}. "
            "Keep fewer, with ",
            Remedy("selection.keep"),
            f". {instead}",
        )
    return ""
