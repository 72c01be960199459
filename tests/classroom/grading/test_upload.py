import csv
import zipfile

import nbformat
import pytest

from mlecourse.classroom.grading.roster_files import read_roster

CANVAS = """Student,ID,SIS User ID,SIS Login ID,Section,Quiz (5500),Waiting times (5501),Current Score
,,,,,,Manual Posting,
    Points Possible,,,,,10.00,6.00,(read only)
"Lee, Ann",41,0071,alee,STAT 1,9.00,,
"Ng, Zoë",42,0072,zng,STAT 1,,2.00,
"Roy, Sam",43,0073,sroy,STAT 1,,1.00,
"Wu, Li",44,0074,lwu,STAT 1,,EX,
=1+1,45,0075,odd,STAT 1,,,
"""
MOODLE = """Identifier,Full name,Email address,Group,Grade,Maximum Grade,Last modified (grade),Feedback comments
Participant 41,Ann Lee,alee@example.org,Team 1,,12.00,-,- see me
Participant 42,Zoë O'Ng,zng@example.org,Team 1,,12.00,-,
Participant 43,Sam Roy,sroy@example.org,Team 2,1.00,12.00,"Friday, 1 January 2027, 9:00 AM",
"""
GERMAN_MOODLE = """ID;Vollständiger Name;Status;Bewertung;Bestwertung;Zuletzt geändert (Bewertung)
Teilnehmer/in41;Ann Lee;Abgegeben;;12,00;-
Teilnehmer/in43;Sam Roy;Keine Abgabe;1,50;12,00;Freitag, 1. Januar 2027, 09:00
"""


@pytest.fixture
def parse_roster(course, tmp_path):
    def parse_text(text, column=None):
        (tmp_path / "roster.csv").write_text(text, "utf-8-sig")
        return read_roster(tmp_path / "roster.csv", course.master, column)

    return parse_text


def read_upload(grader):
    with (grader.marks_directory / "upload/gradebook.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.reader(file))
    with zipfile.ZipFile(grader.marks_directory / "upload/feedback.zip") as archive:
        return rows, {name: archive.read(name).decode() for name in archive.namelist()}


def test_canvas_upload_holds_only_final_totals(course, grader, tmp_path):
    (tmp_path / "roster.csv").write_text(CANVAS, "utf-8-sig")
    files = {
        "leeann_41_900_draft.ipynb": course.build_notebook("return 0"),
        "leeann_41_901_waiting.ipynb": course.build_notebook(),
        "ngzoë_LATE_42_902_waiting.ipynb": course.build_notebook(written="Unmarked"),
        "wuli_44_903_waiting.ipynb": course.build_notebook(),
        "anon_Qw7Lp_904_waiting.ipynb": course.build_notebook(),
    }
    grader.grade(files, "--roster", tmp_path / "roster.csv")
    grader.write_rows(
        "written.csv", [row | {"mark": "2.5"} for row in grader.read_rows("written.csv") if row["answer"] != "Unmarked"]
    )
    grades = grader.grade()  # the roster is remembered
    assert (grades["roysam_43"]["status"], grades["roysam_43"]["total"]) == ("no submission", "")
    assert "not in the roster" in grades["anon_Qw7Lp"]["status"]
    rows, feedback = read_upload(grader)
    assert rows[0] == ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Waiting times (5501)"]
    assert [row[-1] for row in rows[1:]] == ["Manual Posting", "6.00", "5.5", "2.00", "1.00", "EX", ""]
    assert rows[-1][0] == "'=1+1"
    assert set(feedback) == set(files) - {"ngzoë_LATE_42_902_waiting.ipynb"}
    notebook = nbformat.reads(feedback["leeann_41_901_waiting.ipynb"], 4)
    nbformat.validate(notebook)
    assert "Total: 5.5 of 6" in notebook.cells[0].source
    assert not [text for text in ("Jensen", "wuli", "duplicate") if text in feedback["leeann_41_901_waiting.ipynb"]]

    (grader.marks_directory / "adjustments.csv").write_text("student,mark,reason\nroysam_43,0,Nothing handed in")
    grader.grade({"odd_45_904_waiting.ipynb": files["anon_Qw7Lp_904_waiting.ipynb"]})  # no longer anonymous
    assert [row[-1] for row in read_upload(grader)[0][-3:]] == ["0", "EX", "5.5"]


def test_moodle_upload_scales_total_and_serves_whole_group(course, grader, tmp_path, capsys):
    (tmp_path / "roster.csv").write_text(MOODLE, "utf-8")
    notebook = course.build_notebook(written="")
    grader.grade({"Team 1_43_assignsubmission_file/waiting.ipynb": notebook}, "--roster", tmp_path / "roster.csv")
    rows, feedback = read_upload(grader)
    assert rows == list(csv.reader(MOODLE.replace("Team 1,,", "Team 1,6,").splitlines()))
    assert sorted(feedback) == [f"{name}_assignsubmission_file/feedback.html" for name in ("Ann Lee_41", "Zoë O'Ng_42")]
    assert "scaled to the site's maximum of 12" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("text", "student", "file_path", "expected_ids"),
    [
        (CANVAS, "team_3", "team_3_43_902_waiting.ipynb", ["43"]),
        (CANVAS, "leeann_41", "", ["41"]),
        (CANVAS, "ZNG", "ZNG.ipynb", ["42"]),
        (CANVAS, "hw_41", "hw_41.ipynb", []),
        (MOODLE, "Zoe ONg_42", "Zoe ONg_42_assignsubmission_file/a.ipynb", ["42"]),
        (MOODLE, "Ann Smith_41", "Ann Smith_41_assignsubmission_file/a.ipynb", ["41"]),
        (MOODLE, "Team 9_41", "Team 9_41_assignsubmission_file/a.ipynb", []),
        (MOODLE, "sroy", "sroy/waiting.ipynb", ["43"]),
        (
            MOODLE.replace("Full name", "Status"),
            "Participant_42",
            "Participant_42_assignsubmission_file/a.ipynb",
            ["42"],
        ),
        (GERMAN_MOODLE, "Sam Roy_43", "Sam Roy_43_assignsubmission_file/a.ipynb", ["43"]),
    ],
    ids=lambda value: str(value)[:20],
)
def test_find_rows_matches_student(parse_roster, text, student, file_path, expected_ids):
    roster = parse_roster(text)
    assert [roster.ids[index] for index in roster.find_rows(student, file_path)] == expected_ids


def test_read_roster_accepts_localised_worksheet(parse_roster):
    roster = parse_roster(GERMAN_MOODLE)
    assert (roster.header[roster.grade_index], roster.max_points, roster.rows[1][3]) == ("Bewertung", 12, "1.50")


def test_read_roster_takes_column_from_option(parse_roster):
    assert parse_roster(CANVAS, "quiz").header[-1] == "Quiz (5500)"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CANVAS.replace("Waiting times", "Homework 1"), "Add --column with one of 'Quiz"),
        (CANVAS.replace("Section", "Room"), "Student, ID and Section"),
        (CANVAS.replace(",42,", ",4.2E+07,"), "row 5, the ID '4.2E"),
        (CANVAS.replace(",42,", ",41,"), "id 41 more than once"),
        (CANVAS.replace('"Roy, Sam"', "Roy, Sam, Jr"), "row 6"),
        (CANVAS.replace("6.00", "#REF!"), "Points Possible of 'Waiting times"),
        (MOODLE.replace("12.00", "Pass"), "graded in points"),
        ("name,email\nAnn,alee@example.org", "row of headings"),
    ],
    ids=lambda value: value[:20],
)
def test_read_roster_names_problem(parse_roster, text, message):
    with pytest.raises(ValueError, match=message):
        parse_roster(text)
