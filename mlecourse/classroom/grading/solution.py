"""Run a master's own solution, and build the handout from it."""

import ast
import hashlib
from collections.abc import Iterable
from contextlib import chdir
from dataclasses import dataclass
from typing import Any

from nbformat import NotebookNode, v4

from mlecourse.classroom.checker import OUTLINE_KEY
from mlecourse.classroom.checks import check
from mlecourse.classroom.grading.master import Master
from mlecourse.classroom.grading.workspace import Workspace, capture_output
from mlecourse.classroom.seals import Seal, create_seal, encode_payload
from mlecourse.publishing.progress import show_progress

MASTER_IMPORT = "from mlecourse.classroom import check, fresh"
STUDENT_IMPORT = '''# Run this cell first: it sets up the answer checks.
from mlecourse.classroom import sealed_checks

check = sealed_checks("""
{}""")'''
TALLY_TEXT = """## Before you hand in

Save the notebook, restart the kernel and run all cells. The cell below then lists what is done and what is blank. \
Save again, and hand in this notebook's `.ipynb` file, which the cell names, not a PDF or an HTML copy."""
KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}


@dataclass(frozen=True)
class Solution:
    master: Master
    workspace: Workspace  # after every cell has run
    handout: NotebookNode

    def complete_handout(self) -> dict[str, str]:
        """Return the handout's code by cell id, with the master's answers in place of the stubs."""
        answers = {cell.id: cell.source for cell in self.master.cells if cell.id.startswith("answer-")}
        return {cell.id: answers.get(cell.id, cell.source) for cell in self.handout.cells if cell.cell_type == "code"}


def solve_master(master: Master) -> Solution:
    if not any(cell.source.strip() == MASTER_IMPORT for cell in master.cells):
        raise ValueError(f"{master.path} needs a code cell that holds only this line: {MASTER_IMPORT}")
    workspace = Workspace()
    seals: dict[str, Seal] = {}
    cells = [NotebookNode(cell) for cell in master.public_cells]
    questions = {f"check-{question.name}": question for question in master.automatic_questions}
    for cell, public in zip(show_progress(master.cells, "Running the master", "cell"), cells, strict=True):
        try:
            with chdir(master.path.parent), capture_output():
                if question := questions.get(cell.id):
                    if not question.option_hints:
                        public.source = _seal_checks(public, workspace, seals, question.package_allowed)
                elif cell.cell_type == "code":
                    workspace.execute(cell.source)
                    if _count_checks(public.source):
                        raise ValueError("only a cell with the `check` option may call check")
        except Exception as error:
            raise ValueError(f"{master.path}: cell {cell.id} fails. {type(error).__name__}: {error}") from error
    return Solution(master, workspace, _build_handout(master, cells, seals))


def _build_handout(master: Master, cells: list[NotebookNode], seals: dict[str, Seal]) -> NotebookNode:
    outline = [
        {
            "name": question.name,
            "title": question.label,
            "answers": question.answers,
            "option_letters": list(question.option_hints),
            "is_written": question.is_written,
        }
        for question in master.questions
    ]
    for cell in cells:
        if cell.source == MASTER_IMPORT:
            cell.source = STUDENT_IMPORT.format(encode_payload(seals | {OUTLINE_KEY: outline}))
            cell.metadata = cell.metadata | {"jupyter": {"source_hidden": True}, "tags": ["remove-cell"]}
    file_name = f"{master.name}.ipynb"
    cells = [
        *(cell for cell in cells if cell.source),
        v4.new_markdown_cell(TALLY_TEXT, id="tally-text"),
        v4.new_code_cell(f"check.print_tally({file_name!r})", id="tally-code"),
    ]
    metadata = {
        "kernelspec": KERNEL,
        "mlecourse": {"assignment": master.name, "digest": compute_cell_digest(cells)},
        "mystnb": {"execution_mode": "off"},
    }
    return v4.new_notebook(cells=cells, metadata=metadata)


def compute_cell_digest(cells: list[NotebookNode]) -> str:
    """Return a digest that changes when anyone edits the notebook."""
    return hashlib.sha256(repr([cell.source for cell in cells]).encode()).hexdigest()[:16]


def _select_check_calls(nodes: Iterable[ast.AST]) -> list[ast.Call]:
    return [node for node in nodes if isinstance(node, ast.Call) and ast.unparse(node.func) == "check"]


def _count_checks(source: str) -> int:
    return len(_select_check_calls(ast.walk(ast.parse(source)))) if "check(" in source else 0


def _seal_checks(cell: NotebookNode, workspace: Workspace, seals: dict[str, Seal], package_allowed: bool) -> str:
    """Run a cell's visible checks and add them to `seals`. Return its source with labels in place of answers."""
    body = ast.parse(cell.source).body
    statements = [node.value for node in body if isinstance(node, ast.Expr) and node.col_offset == 0]
    calls = _select_check_calls(statements)
    if len(calls) < _count_checks(cell.source):
        raise ValueError("a visible check must be a statement of its own, outside any loop or function")
    name = cell.id.removeprefix("check-")
    labels = [f"{name} {number}" for number in range(1, len(calls) + 1)] if len(calls) > 1 else [name] * len(calls)
    pending_labels = iter(labels)

    def record_check(value: Any, *args: Any, **kwargs: Any) -> None:
        check(value, *args, **kwargs)
        label = next(pending_labels)
        seals[label] = create_seal(label, *args, **kwargs) | {"package": package_allowed}

    workspace.names["check"] = record_check
    workspace.execute(cell.source)
    workspace.names["check"] = check
    lines = cell.source.split("\n")
    for call, label in reversed(list(zip(calls, labels, strict=True))):
        value = ast.get_source_segment(cell.source, call.args[0])
        lines[call.lineno - 1 : call.end_lineno] = [f'check(lambda: {value}, "{label}")']
    return "\n".join(lines)
