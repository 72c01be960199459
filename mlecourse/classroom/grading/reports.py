"""Write everything that is derived from the stored records: grades, feedback, the marking page and the upload."""

from collections.abc import Sequence
from pathlib import Path

from mlecourse.classroom.grading.adjustments import assign_adjustments, create_adjustments_file, read_adjustments
from mlecourse.classroom.grading.feedback import build_feedback_page
from mlecourse.classroom.grading.files import build_file_stem, write_text
from mlecourse.classroom.grading.marking_page import build_marking_page
from mlecourse.classroom.grading.master import RESERVED_NAMES, Master
from mlecourse.classroom.grading.records import MarksDirectory
from mlecourse.classroom.grading.roster import Roster
from mlecourse.classroom.grading.similarity import find_similarities
from mlecourse.classroom.grading.tables import write_table
from mlecourse.classroom.grading.totals import Grade, compute_grade
from mlecourse.classroom.grading.upload import format_names, write_upload
from mlecourse.classroom.grading.written import update_written_marks
from mlecourse.publishing.progress import show_progress

TOTAL_COLUMNS = ("total", "max_total")


def write_reports(
    directory: MarksDirectory,
    master: Master,
    roster: Roster | None,
    sheet_paths: Sequence[Path],
    batch_students: set[str],
) -> list[str]:
    """Return the lines of a summary for the instructor."""
    path = directory.path
    grades = _compute_grades(directory, master, roster, sheet_paths, batch_students)
    _write_grades(path / "grades.csv", master, grades)
    create_adjustments_file(path)
    submitted = [grade for grade in grades if grade.record]
    feedback_pages = {
        grade.student: build_feedback_page(grade, master)
        for grade in show_progress(submitted, "Writing feedback", "page")
    }
    for student, page in feedback_pages.items():
        write_text(path / "feedback" / f"{build_file_stem(student)}.html", page)
    write_text(path / "marking.html", build_marking_page(submitted, master, directory.settings["seed"]))

    note_count = sum(bool(grade.notes) for grade in submitted)
    lines = [
        f"{len(submitted)} graded, {note_count} with a note in the status column of {path / 'grades.csv'}",
        f"Feedback pages are in {path / 'feedback'}",
    ]
    if unmarked_count := sum(name in grade.written for grade in submitted for name in grade.unmarked):
        lines.append(
            f"Written answers to mark: {unmarked_count}. Open {path / 'marking.html'}, or fill in written.csv."
        )
    lines += [f"{grade.student}: {note}" for grade in submitted for note in grade.notes if note.startswith("conflict")]
    if roster:
        lines += write_upload(path, master, roster, grades, feedback_pages)
        if waiting := [grade.student for grade in submitted if grade.total is None]:
            lines.append(f"No total yet, so not in the upload: {format_names(waiting)}")
    return lines


def _compute_grades(
    directory: MarksDirectory,
    master: Master,
    roster: Roster | None,
    sheet_paths: Sequence[Path],
    batch_students: set[str],
) -> list[Grade]:
    records = directory.records
    written = update_written_marks(directory, master, sheet_paths)
    notes = find_similarities(records.values(), master)
    students = set(records)
    if roster:
        rows = {student: roster.find_rows(student, record.file_path) for student, record in records.items()}
        owners: dict[int, list[str]] = {index: [] for index, row_id in enumerate(roster.ids) if row_id}
        for student, indices in rows.items():
            notes[student] += ["not in the roster"] * (not indices)
            for index in indices:
                owners[index].append(student)
        for index, names in owners.items():
            students |= set() if names else {roster.build_student_name(index)}
            for student in names if len(names) > 1 else []:
                notes[student].append(
                    f"shares a roster row: the highest total of {', '.join(sorted(names))} is uploaded"
                )
    for student in records.keys() - batch_students:
        notes[student].append("from an earlier run")

    adjustments = assign_adjustments(read_adjustments(directory.path, master), students)
    grades = []
    for student in sorted(students):
        grade = compute_grade(student, records.get(student), written.get(student, {}), adjustments[student], master)
        grade.notes.extend(dict.fromkeys(notes[student]))
        grades.append(grade)
    return grades


def _write_grades(path: Path, master: Master, grades: list[Grade]) -> None:
    max_score = sum(question.points for question in master.automatic_questions)
    max_total = sum(question.points for question in master.questions)
    question_columns = [f"question {q.name}" if q.name in TOTAL_COLUMNS else q.name for q in master.questions]
    rows = [
        [
            grade.student,
            grade.score,
            max_score,
            "; ".join(grade.notes) or "ok",
            *grade.marks.values(),
            grade.total,
            max_total,
        ]
        for grade in grades
    ]
    write_table(path, [[*RESERVED_NAMES, *question_columns, *TOTAL_COLUMNS], *rows])
