import shutil

import numpy as np
import pandas as pd
import pytest

from riskglass import DataError
from riskglass.data.conform.new_patients import conform
from riskglass.data.ppmi.baseline import read_download
from riskglass.data.ppmi.forms import FORMS, MOTOR, REVERSED, SCAN
from riskglass.data.ppmi.simulation import SUMMARIES, simulate_ppmi, simulate_table
from riskglass.data.reading import read_cohort


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    return {layout: simulate_ppmi(tmp_path_factory.mktemp(layout), layout=layout) for layout in ("current", "old")}


@pytest.fixture(scope="module")
def cohort(folders):
    return read_cohort(folders["current"], "group")


def test_the_forms_hold_the_178_listed_variables(shared):
    listed = pd.read_csv(shared / "reference/ppmi_features.csv")
    ours = [(form.scale, name, form.lowest, highest) for form in FORMS for name, highest in form.items.items()]
    assert ours == list(listed[["scale", "column", "min", "max"]].itertuples(index=False, name=None))
    assert set(listed["column"][listed["scoring"] == "reversed in total"]) == REVERSED


@pytest.mark.parametrize("layout", ["current", "old"])
def test_both_layouts_give_back_the_table_that_was_written(folders, layout):
    cells, written = read_download(folders[layout]), simulate_table(np.random.default_rng(0))
    for name in written.columns.drop(["group", "male"]):
        assert cells[name].values.tolist() == written[name].tolist(), name
    assert (np.array(cells["sex"].texts)[cells["sex"].values] == "male").tolist() == written["male"].tolist()


def test_a_folder_is_a_cohort_of_178_predictors_that_says_what_it_used(cohort, folders):
    assert len(cohort.names) == 178
    assert cohort.column("group").value_counts().to_dict() == {"PD": 396, "HC": 168, "SWEDD": 58}
    messages = {finding.code: finding.message for finding in cohort.findings}
    assert "simulated" in messages["simulated-data"]
    assert "MoCA from 'Montreal_Cognitive_Assessment__MoCA_.csv' (622 from SC)" in messages["ppmi-files"]
    assert np.array_equal(conform(folders["old"], cohort.schema).matrix, cohort.matrix)


def test_the_simulated_totals_follow_the_summaries(cohort):
    for scale, summaries in SUMMARIES.items():
        name = {"age": "age", "CAUDATE": "mean caudate SBR", "PUTAMEN": "mean putamen SBR"}.get(scale, f"{scale} total")
        for group, (mean, sd) in zip(("HC", "PD", "SWEDD"), summaries, strict=True):
            values = cohort.column(name)[cohort.column("group") == group]
            # Four standard errors, and a little for the controls' floor on the MoCA.
            assert abs(values.mean() - mean) < 4 * sd / len(values) ** 0.5 + 0.1 * (scale == "MoCA"), (scale, group)
            assert 0.6 < values.std() / sd < 1.5, (scale, group)


def test_the_simulated_scan_is_lower_opposite_the_worse_limbs(cohort):
    table = cohort.table[cohort.column("group") == "PD"]
    right_worse = table["NP3FTAPR"] + table["NP3HMOVR"] - table["NP3FTAPL"] - table["NP3HMOVL"]
    assert right_worse.corr(table["PUTAMEN_R"] - table["PUTAMEN_L"]) > 0.3


def test_simulated_files_never_join_other_files(folders):
    with pytest.raises(DataError, match="not empty"):
        simulate_ppmi(folders["old"])


@pytest.fixture
def download(tmp_path):
    """Invented rows, with what a real download has and the simulated one lacks."""
    status = "PATNO,COHORT,ENROLL_STATUS\n1,1,Enrolled\n2,2,WITHDREW\n3,3,Complete\n4,4,Enrolled\n5,1,Screen failed\n"
    (tmp_path / "Participant_Status_24Jul2023.csv").write_text(status)
    visits = [
        (1, "SC", "", "NUPDRS3", "2020-01-01", 1, 1),
        (1, "BL", "ON", "NUPDRS3", "2023-01-01", 0, 0),
        (1, "BL", "", "NUPDRS3A", "2023-01-01", 0, 0),
        (1, "BL", "OFF", "NUPDRS3", "2020-01-01", 2, 2),
        (1, "BL", "OFF", "NUPDRS3", "2021-01-01", 3, 3),
        (1, "BL", "OFF", "NUPDRS3", "2022-01-01", 4, 101),
        (2, "SC", "", "NUPDRS3", "", 1, "UR"),
        (2, "V04", "", "NUPDRS3", "", 4, 4),
        (3, "V04", "", "NUPDRS3", "", 2, 2),
    ]
    columns = ["PATNO", "EVENT_ID", "PDSTATE", "PAG_NAME", "LAST_UPDATE", "NP3SPCH", "NP3GAIT"]
    motor = pd.DataFrame(visits, columns=columns)
    motor = motor.assign(**{item: 0 for item in MOTOR.items if item not in motor})
    (tmp_path / "Motor").mkdir()
    motor.to_csv(tmp_path / "Motor/MDS_UPDRS_Part_III_02Jan2024.csv", index=False)
    motor.assign(NP3SPCH=0).to_csv(tmp_path / "MDS-UPDRS_Part_III_24Jul2023.csv", index=False)
    motor.to_csv(tmp_path / "MDS-UPDRS_Part_I_Online_24Jul2023.csv", index=False)
    return tmp_path


def test_baseline_comes_before_screening_and_untreated_before_treated(download):
    cells = read_download(download)
    assert cells["NP3SPCH"].values.tolist() == [3, 1]
    assert np.array_equal(cells["NP3GAIT"].values, [3, np.nan], equal_nan=True)
    assert np.array_equal(cells["MDS-UPDRS III total"].values, [6, np.nan], equal_nan=True)
    assert [step.rows for step in cells.flow] == [1, 1, 1]
    used, absent = (finding.message for finding in cells.findings)
    assert "1 from BL and 1 from SC; 2 rows rated on medication left out; 2 repeats" in used
    assert "Not used: 2 files" in used
    assert "MoCA" in absent


def test_a_later_visit_is_read_only_when_asked_for(download):
    assert read_download(download, ["v04"])["NP3SPCH"].values.tolist() == [4, 2]
    with pytest.raises(DataError, match="No form has a value at V99"):
        read_download(download, ["V99"])


def test_a_catheter_scores_three_and_white_matter_ratios_keep_their_names(download):
    row = {"PATNO": [1], "EVENT_ID": "BL"}
    pd.DataFrame(row | {f"SCAU{item}": 9 for item in range(1, 22)}).to_csv(download / "SCOPA-AUT.csv")
    pd.DataFrame(row | {f"{name}_REF_CWM": 1 for name in SCAN.items}).to_csv(download / "Xing_Core_Lab_-_Quant_SBR.csv")
    cells = read_download(download)
    assert cells["SCOPA-AUT total"].values[0] == 63
    assert "PUTAMEN_R_REF_CWM" in cells.names
    assert "PUTAMEN_R" not in cells.names


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("PATNO,EVENT_ID,JLO_TOTRAW\n1,BL,twelve\n", "'twelve' for JLO_TOTRAW in row 2"),
        ("PATNO,EVENT_ID,JLO_TOTRAW\n1,BL,12\n2,BL,99\n", "in row 3, where a number from 0 to 15"),
        ("PATNO,EVENT_ID\n1,BL\n", "no column 'JLO_TOTRAW'"),
        ("ID,EVENT_ID\n1,BL\n", "no column 'PATNO'"),
        ("", "empty"),
    ],
)
def test_a_bad_file_is_refused_by_name(download, content, message):
    (download / "Benton_Judgement_of_Line_Orientation.csv").write_text(content)
    with pytest.raises(DataError, match=f"Benton.*{message}"):
        read_download(download)


def test_a_file_saved_again_by_a_spreadsheet_gives_the_same_values(download):
    content = "patno;event_id;caudate_r;caudate_l;putamen_r;putamen_l\r\n1;SC;2,015;1,9;NA;0,8\r\n"
    (download / "DaTScan_Analysis.csv").write_text(content, encoding="utf-16")
    cells = read_download(download)
    assert np.array_equal([cells[name].values[0] for name in SCAN.items], [2.015, 1.9, np.nan, 0.8], equal_nan=True)


def test_a_form_with_no_rows_leaves_its_variables_missing(download):
    (download / "Benton_Judgement_of_Line_Orientation.csv").write_text("PATNO,EVENT_ID,JLO_TOTRAW\n")
    assert np.isnan(read_download(download)["JLO_TOTRAW"].values).all()


def test_two_files_that_differ_and_have_one_date_are_refused(download):
    shutil.copy(download / "MDS-UPDRS_Part_III_24Jul2023.csv", download / "MDS-UPDRS_Part_III_02Jan2024 (1).csv")
    with pytest.raises(DataError, match="Keep one"):
        read_download(download)


def test_any_other_folder_is_refused(tmp_path):
    with pytest.raises(DataError, match="nor a folder of PPMI downloads"):
        read_cohort(tmp_path, "group")


@pytest.mark.parametrize(
    ("status", "is_kept"),
    [("Withdraw Deceased", True), ("Baseline", True), ("Baseline Withdraw", True), ("Screened", False)]
    + [(status, False) for status in ("Pending", "DECLINED", "Excluded", "Screen failed")],
)
def test_everyone_who_was_ever_enrolled_is_kept(download, status, is_kept):
    path = download / "Participant_Status_24Jul2023.csv"
    path.write_text(path.read_text().replace("WITHDREW", status))
    assert len(read_download(download).row_numbers) == (2 if is_kept else 1)


@pytest.mark.parametrize("name", ["State-Trait_Anxiety_Inventory", "State-Trait_Anxiety_Inventory_for_Adults"])
def test_the_anxiety_inventory_is_found_under_either_name(download, name):
    answers = {"PATNO": [1], "EVENT_ID": "BL"} | {f"STAIAD{item}": 2 for item in range(1, 41)}
    pd.DataFrame(answers).to_csv(download / f"{name}_14Jul2026.csv", index=False)
    assert "STAIAD40" in read_download(download).names
