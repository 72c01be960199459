import csv
from itertools import permutations

import pytest

from mlecourse.classroom.grading.feedback import build_feedback_page
from mlecourse.classroom.grading.records import MarksDirectory, Result, StudentRecord
from mlecourse.classroom.grading.totals import compute_grade
from mlecourse.classroom.grading.written import update_written_marks

SAVED_SHEETS = {
    "plain": "student,question,mark,comment,id\n7,bias,2.5,Très bien,{}\n",
    "semicolons": "\ufeffstudent;question;mark;comment;id\r\n7;bias;2,5;Très bien;{}\r\n;;;;\r\n",
    "tabs, reordered": "ID\tMark \tComment\tQuestion\n{}\t 2.50\tTrès bien\tbias\n",
    "scientific": "Question,Mark,Comment,Id,Row Version\nbias,2.5E+00,Très bien,{},\n",
    "title": "Marks for week 1\n\nquestion,mark,comment,id\nbias,2.5,Très bien,{}\n",
}


class Marking:
    def __init__(self, path, master):
        self.master, self.sheet_path = master, path / "written.csv"
        self.directory = MarksDirectory(path, master)
        for student, answer in ("007", "θ is\nlarge"), ("Zoë", "=1+1"):
            self.directory.save_record(StudentRecord(student, Result(written={"bias": answer})))
        self.merge_sheets()

    def merge_sheets(self, *paths):
        """Return the mark of student 007."""
        return update_written_marks(self.directory, self.master, paths)["007"]["bias"]

    def read_rows(self):
        with self.sheet_path.open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    def write_row(self, row, file_name="written.csv", **changes):
        path = self.sheet_path.with_name(file_name)
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([row | changes, (row | changes).values()])
        return path


@pytest.fixture
def marking(course, tmp_path):
    return Marking(tmp_path, course.master)


@pytest.mark.parametrize("text", SAVED_SHEETS.values(), ids=SAVED_SHEETS)
def test_marks_survive_spreadsheet(marking, text):
    marking.sheet_path.write_bytes(text.format(marking.read_rows()[0]["id"]).encode())
    for _ in range(2):
        answer = marking.merge_sheets().effective
        assert (answer.mark, answer.comment) == (2.5, "Très bien")
    assert [(row["student"], row["answer"]) for row in marking.read_rows()] == [
        ("007", "θ is\nlarge"),
        ("Zoë", "'=1+1"),
    ]


@pytest.mark.parametrize(
    ("row", "encoding", "message"),
    [
        ("bias,4,{}", "utf-8", "row 2: the mark '4' should be a number from 0 to 3"),
        ("bias,2-Jan,{}", "utf-8", "the mark '2-Jan'"),
        ("bias,2,", "utf-8", "the id '' is missing"),
        ("bias,2,{0}\nbias,1,{0}", "utf-8", "row 3.*repeated"),
        ('bias,2,{0},"Open\nbias,1,{0}', "utf-8", "row 2: a quotation mark"),
        ("bias,2,{},é", "cp1252", "CSV UTF-8"),
    ],
)
def test_invalid_sheet_is_named_and_left_unchanged(marking, row, encoding, message):
    content = f"question,mark,id\n{row}".format(marking.read_rows()[0]["id"]).encode(encoding)
    marking.sheet_path.write_bytes(content)
    with pytest.raises(ValueError, match=message):
        marking.merge_sheets()
    assert marking.sheet_path.read_bytes() == content


def test_mark_and_own_columns_outlive_changed_answer(marking):
    marking.sheet_path.write_text(f"question,mark,id,marker\nbias,2,{marking.read_rows()[0]['id']},Ann,second look")
    marking.directory.records["007"].result.written["bias"] = "Rewritten"
    mark = marking.merge_sheets()
    old, new, _ = marking.read_rows()
    assert (mark.effective.mark, mark.is_outdated) == (2, True)
    assert (old["mark"], old["marker"], old["column 5"]) == ("2", "Ann", "second look")
    assert (new["mark"], new["answer"]) == ("", "Rewritten")


def test_stored_mark_survives_blank_stale_and_deleted_sheets(marking):
    blank_row = marking.read_rows()[0]
    marking.write_row(blank_row, mark="2", comment="-1 for the sign")
    marking.merge_sheets()
    stale_row = marking.read_rows()[0]
    marking.write_row(stale_row, mark="1")
    marking.merge_sheets()
    for row in blank_row, stale_row, None:
        marking.write_row(row) if row else marking.sheet_path.unlink()
        answer = marking.merge_sheets().effective
        assert (answer.mark, answer.comment, answer.conflict) == (1, "-1 for the sign", "")


@pytest.mark.parametrize(("marks", "is_shown"), [([""], True), (["1", "2"], False)])
def test_feedback_shows_comment_without_mark_unless_marks_conflict(marking, marks, is_shown):
    row = marking.read_rows()[0]
    paths = [marking.write_row(row, f"marker{mark}.csv", mark=mark, comment="Check the sign") for mark in marks]
    written = {"bias": marking.merge_sheets(*paths)}
    grade = compute_grade("007", marking.directory.records["007"], written, [], marking.master)
    page = build_feedback_page(grade, marking.master)
    assert "Not marked yet." in page
    assert ("Check the sign" in page) == is_shown


@pytest.mark.parametrize("final_mark", [1, 2])
def test_conflict_is_named_until_final_mark_is_entered(marking, final_mark):
    row = marking.read_rows()[0]
    paths = [marking.write_row(row, "ann.csv", mark="2"), marking.write_row(row, "ben.csv", mark="1")]
    for _ in range(2):
        assert marking.merge_sheets(*paths).effective.conflict == "2 from ann.csv and 1 from ben.csv"
    marking.write_row(marking.read_rows()[0], mark=str(final_mark))
    answer = marking.merge_sheets(*paths).effective
    assert (answer.mark, answer.conflict) == (final_mark, "")


def test_equal_marks_merge_with_both_comments(marking):
    row = marking.read_rows()[0]
    answer = marking.merge_sheets(
        *(marking.write_row(row, f"{name}.csv", mark="2", comment=name) for name in "AB")
    ).effective
    assert (answer.mark, answer.comment, answer.conflict) == (2, "A\n\nB", "")


@pytest.mark.parametrize("times", list(permutations([1, 2, 3])))
def test_latest_export_of_one_marker_counts_in_any_order(marking, times):
    row = marking.read_rows()[0] | {"marker": "Ann"}
    paths = [
        marking.write_row(row, f"{time}.csv", mark=time, row_version=f"{row['row_version']}-{time}") for time in times
    ]
    answer = marking.merge_sheets(*paths).effective
    assert (answer.mark, answer.conflict) == (3, "")


def test_sheet_of_another_class_is_refused(marking):
    path = marking.write_row(marking.read_rows()[0], "ann.csv", mark="2", id="w0123456789ab-01234567")
    with pytest.raises(ValueError, match="another class"):
        marking.merge_sheets(path)
