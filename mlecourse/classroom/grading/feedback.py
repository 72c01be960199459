"""Build a student's feedback, as a page or as a notebook. It holds no rubric, hidden input or other student's name."""

import re
from dataclasses import dataclass

import nbformat
from nbformat import v4

from mlecourse.classroom.grading.images import IMAGE_REFERENCE
from mlecourse.classroom.grading.master import Master, Question
from mlecourse.classroom.grading.records import Result
from mlecourse.classroom.grading.rendering import render_page, shorten_source
from mlecourse.classroom.grading.solution import KERNEL
from mlecourse.classroom.grading.tables import format_number
from mlecourse.classroom.grading.totals import Grade

CODE_INTRODUCTION = "The marks come from new inputs, so an answer can pass the checks below and still lose them."


@dataclass(frozen=True)
class QuestionFeedback:
    question: Question
    marks: str  # such as "2 / 3"
    comment: str  # Markdown


def build_feedback_page(grade: Grade, master: Master) -> str:
    assert grade.record
    return render_page(
        "feedback.html",
        master=master,
        student=grade.student,
        result=grade.record.result,
        summary=_summarise_grade(grade, master),
        rows=_list_question_feedback(grade, grade.record.result, master),
        code_introduction=CODE_INTRODUCTION,
    )


def build_feedback_notebook(grade: Grade, master: Master) -> str:
    assert grade.record
    result = grade.record.result
    cells = [v4.new_markdown_cell(f"# Feedback\n\n{master.title}\n\n{_summarise_grade(grade, master)}")]
    if result.notes:
        cells.append(v4.new_markdown_cell("\n- ".join(["## Problems with this submission\n", *result.notes])))
    for row in _list_question_feedback(grade, result, master):
        heading = " ".join(filter(None, [row.question.number, row.question.title, f"(`{row.question.name}`)"]))
        cells.append(v4.new_markdown_cell(f"### {heading}: {row.marks}\n\n{row.comment}"))
        if answer := result.written.get(row.question.name):
            cells.append(_build_answer_cell(answer, result.images))
    cells.append(v4.new_markdown_cell(f"## Your code, as it ran\n\n{CODE_INTRODUCTION}"))
    for number, cell in enumerate(result.cells, start=1):
        outputs = [v4.new_output("stream", name="stdout", text=cell.output)] if cell.output else []
        cells.append(v4.new_code_cell(shorten_source(cell.source), outputs=outputs, execution_count=number))
    return nbformat.writes(v4.new_notebook(cells=cells, metadata={"kernelspec": KERNEL}))


def _build_answer_cell(answer: str, images: dict[str, str]) -> nbformat.NotebookNode:
    attachments = {}
    for image_id in IMAGE_REFERENCE.findall(answer):
        if match := re.fullmatch(r"data:(.+?);base64,(.*)", images.get(image_id, "")):
            attachments[image_id] = {match[1]: match[2]}
    source = "**Your answer**\n\n" + IMAGE_REFERENCE.sub(r"(attachment:\1)", answer)
    return v4.new_markdown_cell(source, attachments=attachments)


def _summarise_grade(grade: Grade, master: Master) -> str:
    max_score = format_number(sum(question.points for question in master.automatic_questions))
    max_total = format_number(sum(question.points for question in master.questions))
    total = "not final yet" if grade.total is None else f"{format_number(grade.total)} of {max_total}"
    paragraphs = [f"**Total: {total}.** Automatic marks: {format_number(grade.score)} of {max_score}."]
    for adjustment in grade.adjustments:
        if adjustment.mark is None:
            amount = format_number(adjustment.penalty) + "%" * adjustment.is_percentage
            paragraphs.append(f"The total includes a penalty of {amount}: {adjustment.reason}")
        elif not adjustment.question:
            paragraphs.append(f"Your instructor set the total: {adjustment.reason}")
    return "\n\n".join(paragraphs)


def _list_question_feedback(grade: Grade, result: Result, master: Master) -> list[QuestionFeedback]:
    reasons = {adjustment.question: adjustment.reason for adjustment in grade.adjustments}
    rows = []
    for question in master.questions:
        name = question.name
        if question.is_written:
            comment = _comment_on_written_answer(grade, name)
        elif name in result.hints:
            comment = f"✗ {result.hints[name]}" if result.hints[name] else "✓ Correct."
        else:
            comment = "Not run."
        if name in reasons:
            comment += f"\n\nYour instructor set this mark: {reasons[name]}"
        mark = "–" if name in grade.unmarked else format_number(grade.marks[name] or 0)
        rows.append(QuestionFeedback(question, f"{mark} / {format_number(question.points)}", comment.strip()))
    return rows


def _comment_on_written_answer(grade: Grade, name: str) -> str:
    mark = grade.written[name]
    if name in grade.unmarked:
        # The comments behind two conflicting marks are withheld until the markers agree.
        return "Not marked yet.\n\n" + ("" if mark.effective.conflict else mark.current.comment)
    if mark.is_outdated:
        return f"{mark.effective.comment}\n\n**This mark was given for an earlier version of your answer.**"
    return mark.effective.comment or ("" if mark.current.answer or grade.marks[name] else "Not answered.")
