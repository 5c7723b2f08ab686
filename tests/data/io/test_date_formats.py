from datetime import date, datetime, time, timedelta

import pytest

from riskglass.data.io.date_formats import on_scale, scale_of

DAYS = (date(2022, 10, 10) - date(1960, 1, 1)).days
SPSS_SECONDS = (date(2022, 10, 10) - date(1582, 10, 14)).total_seconds()


@pytest.mark.parametrize(
    ("format_name", "displays", "number", "expected"),
    [
        ("sav", "DATE11 ADATE10 MOYR8 QYR8 WKYR10", SPSS_SECONDS, date(2022, 10, 10)),
        ("sav", "DATETIME23.2 YMDHMS19", SPSS_SECONDS + 60, datetime(2022, 10, 10, 0, 1)),
        ("sav", "TIME8", 3600, time(1)),
        ("sav", "TIME8 DTIME11", 90_000, timedelta(hours=25)),
        ("sav", "TIME8", -3600, timedelta(hours=-1)),
        ("dta", "%td %-tdDD/NN/CCYY %dM_d,_CY", DAYS, date(2022, 10, 10)),
        ("dta", "%tc %tcDDmonCCYY_HH:MM %tcHH:MM", DAYS * 86_400_000, datetime(2022, 10, 10)),
        ("dta", "%tcHH:MM:SS %tchh:MM_am", 3_600_000, time(1)),
        ("dta", "%tm %tmMon_CCYY", 13, date(1961, 2, 1)),
        ("dta", "%tq", -1, date(1959, 10, 1)),
        ("dta", "%tw", 53, date(1961, 1, 8)),
        ("sas7bdat", "DATE9 MONYY7 WORDDATE18. YYMMDDN8 YYQ6 NLDATE20 E8601DA10 year4", DAYS, date(2022, 10, 10)),
        ("xport", "DATETIME22.3 DTDATE9 E8601DT19 E8601DZ NLDATM", DAYS * 86_400, datetime(2022, 10, 10)),
        ("xport", "TIME8 HHMM5", 90_000, timedelta(hours=25)),
    ],
)
def test_a_display_format_gives_the_scale(format_name, displays, number, expected):
    for display in displays.split():
        assert on_scale([number, None], scale_of(format_name, display)) == [expected, None], display


@pytest.mark.parametrize(
    ("format_name", "displays"),
    [("sav", "F8.2 WKDAY3 MONTH3 A10"), ("dta", "%9.0g %ty %10s"), ("xport", "BEST12 DAYSF YEARGRP $CHAR8")],
)
def test_other_formats_hold_plain_numbers(format_name, displays):
    assert not any(scale_of(format_name, display) for display in [*displays.split(), None])
