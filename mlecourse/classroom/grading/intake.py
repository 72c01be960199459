"""Reconcile a batch of submitted files with the stored records, so that no later file discards a stored result."""

from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import PurePosixPath

from mlecourse.classroom.grading.attribution import attribute_files
from mlecourse.classroom.grading.files import compute_digest
from mlecourse.classroom.grading.images import add_image
from mlecourse.classroom.grading.notebook import SubmittedNotebook, read_notebook
from mlecourse.classroom.grading.records import MarksDirectory, Result, StudentRecord
from mlecourse.classroom.grading.site_names import list_canvas_readings, parse_moodle_student
from mlecourse.classroom.grading.solution import Solution
from mlecourse.classroom.grading.submissions import SubmittedFile, is_notebook
from mlecourse.classroom.grading.tables import format_number
from mlecourse.publishing.progress import show_progress

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp")


@dataclass
class Submission:
    student: str
    path: PurePosixPath
    digest: str
    notebook: SubmittedNotebook | None  # None if the file is unreadable
    problem: str = ""  # why the file is not a notebook of this assignment
    notes: list[str] = field(default_factory=list)
    other_files: dict[str, str] = field(default_factory=dict)


def read_batch(
    files: list[SubmittedFile], solution: Solution, records: dict[str, StudentRecord], roster_ids: Collection[str]
) -> list[Submission]:
    """Return a submission for each notebook to consider. A student's further notebooks are named "ann/2" and so on."""
    master = solution.master
    earlier_students = {PurePosixPath(record.file_path): name for name, record in records.items() if record.file_path}
    students = attribute_files([file.path for file in files], (master.name, master.title), earlier_students, roster_ids)
    files_by_student = defaultdict(list)
    for file in files:
        files_by_student[students[file.path]].append(file)
    replaced = {(old["file_path"], old["file_digest"]) for record in records.values() for old in record.history}
    replaced -= {(record.file_path, record.file_digest) for record in records.values()}

    batch = []
    for student, own_files in show_progress(files_by_student.items(), "Reading submissions", "student"):
        notebook_files = [file for file in own_files if is_notebook(file.path)] or own_files[:1]
        candidates = [_read_submission(student, file, solution) for file in notebook_files]
        selected = [candidate for candidate in candidates if not candidate.problem] or candidates
        other_files = {file.path.name: _read_photograph(file) for file in own_files if not is_notebook(file.path)}
        notes = [f"ignored file: {other.path.name} ({other.problem})" for other in candidates if other not in selected]
        current = [submission for submission in selected if (str(submission.path), submission.digest) not in replaced]
        used_names = {earlier_students.get(submission.path) for submission in current}
        # No file name holds a slash, so "ann/2" is never another student's name.
        names = (f"{student}/{number}".removesuffix("/1") for number in count(1))
        for submission in current:
            submission.student = earlier_students.get(submission.path) or next(n for n in names if n not in used_names)
            submission.other_files = other_files
            submission.notes += notes
            if len(current) > 1:
                submission.notes.append(f"duplicate: {submission.path} is one of {len(current)} notebooks")
        batch += current
    return batch


def _read_submission(student: str, file: SubmittedFile, solution: Solution) -> Submission:
    notes = ["late"] if any(reading.is_late for reading in list_canvas_readings(file.path.name)) else []
    content = b""
    try:
        if not is_notebook(file.path):
            raise ValueError(f"{file.path.name} is not a notebook")
        content = file.read()
        notebook = read_notebook(content, solution.handout)
    except ValueError as problem:
        return Submission(student, file.path, compute_digest(content), None, f"unreadable: {problem}", notes)
    wrong_assignment_note = notebook.notes[0] if notebook.is_wrong_assignment else ""
    return Submission(student, file.path, compute_digest(content), notebook, wrong_assignment_note, notes)


def _read_photograph(file: SubmittedFile) -> str:
    """Return the data URL of an image file, and "" for any other."""
    images: dict[str, str] = {}
    if file.path.suffix.lower() in IMAGE_SUFFIXES:
        with suppress(ValueError):
            return images[add_image(images, file.read())]
    return ""


def store_result(
    directory: MarksDirectory, submission: Submission, result: Result, fingerprint: str, master_digest: str
) -> None:
    """Make `result` the student's current one, and move the one that it replaces to their history."""
    record = directory.records.get(submission.student) or StudentRecord(submission.student)
    previous, is_other_file = record.result, record.file_digest != submission.digest
    if record.fingerprint == fingerprint:  # a retry of the same notebook
        result = max(result, previous, key=lambda candidate: candidate.score)
    elif submission.student in directory.records:
        if submission.problem and previous.cells and is_other_file and previous.score >= result.score:
            ignore_submission(directory, submission, submission.problem)
            return
        if result.score < previous.score:
            record.add_notes(
                f"score fell: it was {format_number(previous.score)} before this file or master was graded"
            )
    is_resubmitted = is_other_file and bool(record.file_digest)
    is_changed = is_resubmitted or previous.marks != result.marks or record.file_path not in ("", str(submission.path))
    if submission.student in directory.records and is_changed:
        file = {"file_path": record.file_path, "file_digest": record.file_digest}
        record.history.append(file | {"marks": previous.marks, "notes": previous.notes})
    record.result, record.fingerprint, record.master_digest = result, fingerprint, master_digest
    record.file_path, record.file_digest = str(submission.path), submission.digest
    record.other_files |= submission.other_files
    record.add_notes(*submission.notes, *["resubmitted"] * is_resubmitted)
    directory.save_record(record)


def find_reason_to_ignore(submission: Submission, record: StudentRecord | None) -> str:
    """Return why `submission` must not replace the readable notebook in `record`, or ""."""
    if record is None or not record.result.cells:
        return ""
    if submission.notebook is None:
        return submission.problem
    new, old = (list_canvas_readings(PurePosixPath(path).name) for path in (submission.path, record.file_path))
    is_canvas = not parse_moodle_student(submission.path)
    new_id, old_id = (
        next((reading.attachment_id for reading in readings if is_canvas and reading.student == record.student), None)
        for readings in (new, old)
    )
    return "it is older than the graded file" if new_id and old_id and new_id < old_id else ""


def ignore_submission(directory: MarksDirectory, submission: Submission, reason: str) -> None:
    """Keep the stored result, note the file, and make its photographs available to the marker."""
    record = directory.records[submission.student]
    record.add_notes(f"ignored file: {submission.path.name} ({reason})")
    record.other_files |= submission.other_files
    directory.save_record(record)
