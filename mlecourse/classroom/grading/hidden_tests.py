"""Run one question's hidden test in the grader, against answers that are reached through a channel."""

import builtins
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from queue import SimpleQueue
from threading import Thread
from typing import Any

import numpy as np

from mlecourse.classroom.checker import normalise_choice
from mlecourse.classroom.checks import WrongAnswer, convert_to_real
from mlecourse.classroom.grading.channel import Channel, RemoteError
from mlecourse.classroom.grading.hints import NOT_ANSWERED, OUT_OF_MEMORY, UNDEFINED_NAME, describe_arguments
from mlecourse.classroom.grading.master import Question
from mlecourse.classroom.grading.solution import Solution
from mlecourse.classroom.grading.workspace import GET_ANSWER, Workspace
from mlecourse.classroom.own_work import OWN_WORK_HINT
from mlecourse.publishing.progress import show_progress

ERROR_HINTS = {
    "NotImplementedError": NOT_ANSWERED,
    "PackageUsed": OWN_WORK_HINT,
    "MemoryError": OUT_OF_MEMORY,
    "UnsupportedType": "The result should be made of numbers, arrays, tuples or text.",
}


def run_hidden_test(question: Question, solution: Solution, channel: Channel, seed: int) -> None:
    """Raise unless the answer behind `channel` passes."""
    fresh = np.random.default_rng([seed, zlib.crc32(question.name.encode())])
    names: dict[str, Any] = solution.workspace.names | {"fresh": fresh}
    for name in question.answers:
        try:
            answer = channel.call(GET_ANSWER, name, question.package_allowed)
        except RemoteError:
            raise WrongAnswer(UNDEFINED_NAME.format(name)) from None
        names[name] = _wrap_answer(answer, names[name]) if callable(answer) else _convert_result(answer)
    if question.option_hints:
        letter = normalise_choice(names[question.answers[0]])
        if hint := question.option_hints.get(
            letter, "That is not the letter of an option." if letter else NOT_ANSWERED
        ):
            raise WrongAnswer(hint)
    with np.errstate(all="ignore"):
        exec(compile(question.test, f"<hidden test of {question.name}>", "exec"), names)


def _wrap_answer(remote_function: Callable, model_function: Callable) -> Callable:
    """Return `remote_function`, with its exceptions turned into hints that use `model_function`'s parameter names."""

    def call_answer(*args: Any, **kwargs: Any) -> Any:
        try:
            result = remote_function(*args, **kwargs)
        except RemoteError as error:
            raise WrongAnswer(_describe_error(error, describe_arguments(model_function, args, kwargs))) from error
        has_complex_input = any(isinstance(value, np.ndarray | complex) and np.iscomplexobj(value) for value in args)
        return result if has_complex_input else _convert_result(result)

    return call_answer


def _describe_error(error: RemoteError, argument_clause: str = "") -> str:
    name = str(error)
    kind = name if name.endswith("Error") and hasattr(builtins, name) else "an error"
    return ERROR_HINTS.get(name, f"Your code raised {kind} on a new input{argument_clause}.")


def _convert_result(value: Any) -> Any:
    """Return `value` with its complex numbers converted as a visible check converts them."""
    if isinstance(value, tuple | list):
        return type(value)(map(_convert_result, value))
    return convert_to_real(value)


def evaluate_answer(question: Question, solution: Solution, channel: Channel, seed: int) -> str:
    """Return the hint for a wrong answer, or "" for a right one. It holds no hidden value and no student's text."""
    try:
        run_hidden_test(question, solution, channel, seed)
    except WrongAnswer as hint:
        return str(hint) or "The result is not right."
    except RemoteError as error:  # from a function that the answer returned
        return _describe_error(error)
    except Exception:
        return "The result does not have the form or the properties that the question asks for."
    return ""


@contextmanager
def open_local_channel(workspace: Workspace) -> Iterator[Channel]:
    """Yield a channel to the instructor's own code in this process. Values are serialised as a student's are."""
    requests: SimpleQueue[bytes] = SimpleQueue()
    replies: SimpleQueue[bytes] = SimpleQueue()
    Thread(target=workspace.serve, args=(replies.put, requests.get), daemon=True).start()
    try:
        yield Channel(requests.put, replies.get)
    finally:
        requests.put(b"")


def require_full_marks(solution: Solution, seed: int) -> None:
    """Raise ValueError if a hidden test fails the master's own solution, as it would then fail the whole class."""
    with open_local_channel(solution.workspace) as channel:
        for question in show_progress(solution.master.automatic_questions, "Testing the solution", "question"):
            try:
                run_hidden_test(question, solution, channel, seed)
            except Exception as error:
                raise ValueError(
                    f"{solution.master.path}: the solution fails the hidden test of {question.name!r}. "
                    f"{type(error).__name__}: {error}"
                ) from error
