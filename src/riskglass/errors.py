"""Problems that the user can mend. The command line shows the message alone and exits with status 2."""


class RiskglassError(ValueError):
    """Says what was found, where, and what to do about it."""


class DataError(RiskglassError):
    """A table that cannot be read, or not without a guess."""


class PlanError(RiskglassError):
    """A choice that is not allowed, or that the cohort cannot support."""


class ModelFileError(RiskglassError):
    """A model file that is missing, damaged or from a later release."""
