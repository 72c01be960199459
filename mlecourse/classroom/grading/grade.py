"""Grade a class. Each result is saved as it arrives, so a later run executes only what is new."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import chdir, contextmanager
from dataclasses import asdict
from pathlib import Path
from threading import Event

from mlecourse.classroom.grading.adjustments import read_adjustments
from mlecourse.classroom.grading.execution import grade_notebook
from mlecourse.classroom.grading.files import compute_digest
from mlecourse.classroom.grading.hidden_tests import require_full_marks
from mlecourse.classroom.grading.intake import (
    Submission,
    find_reason_to_ignore,
    ignore_submission,
    read_batch,
    store_result,
)
from mlecourse.classroom.grading.master import Master, read_master
from mlecourse.classroom.grading.notebook import Cell, SubmittedNotebook
from mlecourse.classroom.grading.process import ResourceLimits
from mlecourse.classroom.grading.records import MarksDirectory, Result
from mlecourse.classroom.grading.reports import write_reports
from mlecourse.classroom.grading.roster import Roster
from mlecourse.classroom.grading.roster_files import read_roster
from mlecourse.classroom.grading.sandbox import build_sandbox_command
from mlecourse.classroom.grading.solution import Solution, solve_master
from mlecourse.classroom.grading.submissions import open_submissions
from mlecourse.classroom.grading.written import read_sheet
from mlecourse.publishing.progress import show_progress

MAX_WORKER_COUNT = 4


def grade_class(
    master_path: Path,
    source: Path | None,
    output_directory: Path,
    *,
    timeout_seconds: float,
    memory_limit_mb: int,
    use_sandbox: bool,
    roster_path: Path | None = None,
    roster_column: str | None = None,
    sheet_paths: Sequence[Path] = (),
) -> list[str]:
    """Grade the submissions in `source`, if any, merge `sheet_paths`, and write the reports. Return a summary."""
    output_directory = output_directory.resolve()
    if source and output_directory.is_relative_to(source.resolve()):
        raise ValueError("Choose an output directory outside the submissions, which are never changed.")
    if not source and not (output_directory / "class.json").exists():
        raise ValueError(f"{output_directory} holds no marks yet, so SUBMISSIONS is required.")
    if roster_column and not roster_path:
        raise ValueError(f"--column {roster_column!r} requires --roster.")
    if os.name != "posix":
        raise ValueError("Grading needs Linux or macOS. On Windows, run it in WSL.")
    master = read_master(master_path)
    # Errors in the instructor's files are reported before the slow part.
    roster = read_roster(roster_path, master, roster_column) if roster_path else None
    read_adjustments(output_directory, master)
    for path in [*output_directory.glob("written.csv"), *sheet_paths]:
        read_sheet(path, master)

    with _lock_directory(output_directory):
        directory = MarksDirectory(output_directory, master)
        if roster:
            directory.save_settings(roster=asdict(roster))
        elif "roster" in directory.settings:
            roster = Roster(**directory.settings["roster"])
        batch_students = set(directory.records)
        if source:
            private_paths = [master_path, source, output_directory]
            sandbox_command = build_sandbox_command(private_paths) if use_sandbox else []
            limits = ResourceLimits(sandbox_command, timeout_seconds, memory_limit_mb)
            batch_students = _grade_batch(master, source.resolve(), directory, roster, limits)
        return write_reports(directory, master, roster, sheet_paths, batch_students)


@contextmanager
def _lock_directory(path: Path) -> Iterator[None]:
    import fcntl  # absent from Windows

    path.mkdir(parents=True, exist_ok=True)
    with (path / ".lock").open("w") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise ValueError(f"Another run is writing to {path}. Wait for it to finish.") from None
        yield


def _grade_batch(
    master: Master, source: Path, directory: MarksDirectory, roster: Roster | None, limits: ResourceLimits
) -> set[str]:
    """Grade and store what is new in `source`. Return the students whose current submission it holds."""
    seed = directory.settings["seed"]
    points = [question.points for question in master.automatic_questions]
    conditions = (
        master.digest,
        points,
        seed,
        limits.timeout_seconds,
        limits.memory_limit_mb,
        bool(limits.sandbox_command),
    )

    def store(submission: Submission, result: Result) -> None:
        store_result(directory, submission, result, compute_digest(submission.notebook, conditions), master.digest)

    def grade_submission(submission: Submission) -> None:
        assert submission.notebook
        store(submission, grade_notebook(submission.notebook, solution, limits, seed))

    with open_submissions(source) as files, chdir(master.path.parent):
        solution = solve_master(master)
        batch = read_batch(files, solution, directory.records, roster.list_ids() if roster else ())
        pending = []
        for submission in batch:
            record = directory.records.get(submission.student)
            if reason := find_reason_to_ignore(submission, record):
                ignore_submission(directory, submission, reason)
            elif submission.notebook is None:
                store(submission, Result([submission.problem]))
            elif record and record.fingerprint == compute_digest(submission.notebook, conditions):
                store(submission, record.result)  # its file may have been renamed
                pending += [submission] * (record.result.has_stalled or record.result.lacks_dependency)
            else:
                pending.append(submission)
        if pending:
            _require_solution_passes(solution, limits, seed)
            worker_count = min(os.process_cpu_count() or 1, MAX_WORKER_COUNT)
            _run_in_parallel(grade_submission, pending, worker_count, limits.cancelled)
            stalled = [submission for submission in pending if directory.records[submission.student].result.has_stalled]
            # One at a time, so that the grader itself adds no load.
            for submission in show_progress(stalled, "Retrying after timeouts", "notebook"):
                grade_submission(submission)
    return {submission.student for submission in batch}


def _require_solution_passes(solution: Solution, limits: ResourceLimits, seed: int) -> None:
    """Grade the master as a student, so that a tight limit or a missing file does not cost the class its marks."""
    require_full_marks(solution, seed)
    cells = [Cell(label, True, source) for label, source in solution.complete_handout().items()]
    result = grade_notebook(SubmittedNotebook(cells), solution, limits, seed)
    if problems := result.notes + [f"{name}: {hint}" for name, hint in result.hints.items() if hint]:
        raise ValueError(
            f"The master's own solution fails when it is graded ({problems[0]}). "
            "Raise --seconds or --memory, or list its data under `files` in its header."
        )


def _run_in_parallel(
    task: Callable[[Submission], None], submissions: list[Submission], worker_count: int, cancelled: Event
) -> None:
    with ThreadPoolExecutor(worker_count) as pool:
        try:
            futures = [pool.submit(task, submission) for submission in submissions]
            for future in show_progress(as_completed(futures), "Grading", "notebook", len(futures), delay_seconds=0):
                future.result()
        except BaseException:
            cancelled.set()
            pool.shutdown(cancel_futures=True)
            raise
