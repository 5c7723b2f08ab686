"""PPMI's forms: the files that hold them, their 178 items, and how each scale is totalled."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Form:
    """`files` are names without the download date, with the current one first and the one from before 2021 last."""

    title: str
    scale: str
    files: tuple[str, ...]
    items: dict[str, int]  # each column's highest value
    lowest: int = 0


def _items(prefix: str, endings: str | int, highest: int) -> dict[str, int]:
    """The `endings` are words, or a count to number up to."""
    listed = endings.split() if isinstance(endings, str) else range(1, endings + 1)
    return {f"{prefix}{ending}": highest for ending in listed}


_MOTOR = (
    "SPCH FACXP RIGN RIGRU RIGLU RIGRL RIGLL FTAPR FTAPL HMOVR HMOVL PRSPR PRSPL TTAPR TTAPL LGAGR LGAGL RISNG GAIT "
    "FRZGT PSTBL POSTR BRADY PTRMR PTRML KTRMR KTRML RTARU RTALU RTARL RTALL RTALJ RTCON"
)
_COGNITION = (
    "ALTTM CUBE CLCKC CLCKN CLCKH LION RHINO CAMEL FDS BDS VIGIL SER7 SNTNC VF ABSTR REC1 REC2 REC3 REC4 REC5 "
    "DATE MONTH YR DAY PLACE CITY"
)
_MOOD = "SATIS DROPD EMPTY BORED GSPIR AFRAD HAPPY HLPLS HOME MEMRY ALIVE WRTLS ENRGY HOPLS BETER"

MOTOR = Form("MDS-UPDRS III", "MDS-UPDRS III", ("MDS-UPDRS_Part_III", "MDS_UPDRS_Part_III"), _items("NP3", _MOTOR, 4))
SMELL = Form(
    "UPSIT",
    "UPSIT",
    ("University_of_Pennsylvania_Smell_Identification_Test__UPSIT_", "University_of_Pennsylvania_Smell_ID_Test"),
    _items("UPSITBK", 4, 10),
)
SCAN = Form(
    "striatal binding ratios",
    "SBR",
    ("DaTScan_SBR_Analysis", "DATScan_Analysis"),
    _items("", "CAUDATE_R CAUDATE_L PUTAMEN_R PUTAMEN_L", 6),
)
# These ratios are on another scale, so they keep their own names, and no model can take one kind for the other.
WHITE_MATTER_SCAN = Form(
    "striatal binding ratios against white matter",
    "SBR",
    ("Xing_Core_Lab_-_Quant_SBR",),
    {f"{region}_REF_CWM": 6 for region in SCAN.items},
    lowest=-1,
)
FORMS = (
    Form(
        "MDS-UPDRS I by the rater",
        "MDS-UPDRS I",
        ("MDS-UPDRS_Part_I", "MDS_UPDRS_Part_I"),
        _items("NP1", "COG HALL DPRS ANXS APAT DDS", 4),
    ),
    Form(
        "MDS-UPDRS I by the patient",
        "MDS-UPDRS I",
        ("MDS-UPDRS_Part_I_Patient_Questionnaire", "MDS_UPDRS_Part_I__Patient_Questionnaire"),
        _items("NP1", "SLPN SLPD PAIN URIN CNST LTHD FATG", 4),
    ),
    Form(
        "MDS-UPDRS II",
        "MDS-UPDRS II",
        ("MDS_UPDRS_Part_II__Patient_Questionnaire",),
        _items("NP2", "SPCH SALV SWAL EAT DRES HYGN HWRT HOBB TURN TRMR RISE WALK FREZ", 4),
    ),
    MOTOR,
    Form(
        "MoCA",
        "MoCA",
        ("Montreal_Cognitive_Assessment__MoCA_",),
        _items("MCA", _COGNITION, 1) | {"MCASER7": 3, "MCASNTNC": 2, "MCAABSTR": 2},
    ),
    Form(
        "STAI",
        "STAI",
        ("State-Trait_Anxiety_Inventory_for_Adults", "State-Trait_Anxiety_Inventory"),
        _items("STAIAD", 40, 4),
        lowest=1,
    ),
    Form(
        "GDS",
        "GDS",
        ("Geriatric_Depression_Scale__Short_Version_", "Geriatric_Depression_Scale__Short_"),
        _items("GDS", _MOOD, 1),
    ),
    Form("SCOPA-AUT", "SCOPA-AUT", ("SCOPA-AUT",), _items("SCAU", 21, 3)),
    Form(
        "JLO",
        "JLO",
        ("Benton_Judgement_of_Line_Orientation", "Benton_Judgment_of_Line_Orientation"),
        {"JLO_TOTRAW": 15},
    ),
    SMELL,
    Form("ESS", "ESS", ("Epworth_Sleepiness_Scale",), _items("ESS", 8, 3)),
    SCAN,
)

STATUS_FILES = ("Participant_Status", "Patient_Status", "Screening___Demographics")
PERSON_FILES = ("Demographics", "Randomization_table")

# Items that count from their top value down in a total.
REVERSED = {f"STAIAD{item}" for item in (1, 2, 5, 8, 10, 11, 15, 16, 19, 20, 21, 23, 26, 27, 30, 33, 34, 36, 39)}
REVERSED |= set(_items("GDS", "SATIS GSPIR HAPPY ALIVE ENRGY", 1))
SPELLINGS = {"PN3RIGRL": "NP3RIGRL"} | {f"DATSCAN_{region}": region for region in SCAN.items}
SCENTS = {
    booklet: [f"SCENT_{10 * place + scent:02}_CORRECT" for scent in range(1, 11)]
    for place, booklet in enumerate(SMELL.items)
}
UNABLE_TO_RATE = ("101", "101.0", "UR")
