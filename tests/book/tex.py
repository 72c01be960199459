"""Evaluates the small part of TeX in which the table of families is written. Anything else is an error."""

import re

import numpy as np
from scipy import special, stats

FUNCTIONS = {
    r"\log": np.log,
    r"\max": np.max,
    r"\sqrt": np.sqrt,
    r"\bar": np.mean,
    r"\overline": np.mean,
    r"\Gamma": special.gamma,
    r"\psi": special.digamma,
    r"\psi'": lambda x: special.polygamma(1, x),
    r"\psi''": lambda x: special.polygamma(2, x),
    r"\varphi": stats.norm.pdf,
    r"\mathrm{median}": np.median,
    r"\mathrm{diag}": np.diag,
}
BINARY_FUNCTIONS = {r"\frac": np.divide, r"\dfrac": np.divide, r"\dbinom": special.comb}
CONSTANTS = {"e": np.e, r"\pi": np.pi}
BRACKETS = {"(": ")", "{": "}", "[": "]", r"\lvert": r"\rvert"}
TERMINATORS = {*BRACKETS.values(), "+", "-", "&", r"\\", r"\end{pmatrix}", None}
DECORATION = re.compile(r"\\hat\s*|\\left|\\right|\\,")
TOKEN = re.compile(
    r"\\mathrm\{bias\}\(.*?\)|f\([xy]\)|\\(?:mathrm|begin|end)\{\w+\}|\\\\|[\d.]+"
    r"|(?:\\[A-Za-z]+'*|[A-Za-z])(?:_\{.*?\}|_\w)?|\S"
)


def tokenise_formula(text):
    return TOKEN.findall(DECORATION.sub("", text))


def find_equations(markdown):
    """Each equation in the text, as (left side, right side, whether it is only approximate)."""
    for display, inline in re.findall(r"\$\$(.+?)\$\$|\$(.+?)\$", markdown, flags=re.S):
        text = display or inline
        if "{aligned}" in text:
            text = re.sub(r"\\(begin|end)\{aligned\}|&", "", text).replace(r"\\", r"\qquad")
        for part in text.split(r"\qquad"):
            if match := re.fullmatch(r"(.+?)(=|\\approx)(.+)", part.strip().rstrip(".,"), flags=re.S):
                yield match[1].strip(), match[3].strip(), match[2] != "="


def evaluate_formula(text, symbols):
    parser = Parser(tokenise_formula(text), CONSTANTS | FUNCTIONS | symbols)
    value = parser.parse_sum()
    assert parser.next_token is None, f"Unread TeX in {text}"
    return value


class Parser:
    def __init__(self, remaining, symbols):
        self.remaining, self.symbols = remaining, symbols

    @property
    def next_token(self):
        return self.remaining[0] if self.remaining else None

    def accept_token(self, token):
        return self.next_token == token and self.remaining.pop(0)

    def parse_sum(self):
        value = 0 if self.next_token == "-" else self.parse_product()
        while self.next_token in ("+", "-"):
            value = value + (1 if self.remaining.pop(0) == "+" else -1) * self.parse_product()
        return value

    def parse_product(self):
        value = self.parse_power()
        while self.next_token not in TERMINATORS:
            factor = 1 / self.parse_power() if self.accept_token("/") else self.parse_power()
            value = np.dot(value, factor) if np.ndim(value) == 2 else value * factor
        return value

    def parse_power(self):
        value = self.parse_atom()
        if self.accept_token("!"):
            return special.factorial(value)
        if not self.accept_token("^"):
            return value
        if self.accept_token(r"\top"):
            return value.T
        return (
            np.linalg.matrix_power(value, int(self.parse_atom())) if np.ndim(value) == 2 else value ** self.parse_atom()
        )

    def parse_atom(self):
        token = self.remaining.pop(0)
        if token in BRACKETS:
            value = self.parse_sum()
            assert self.accept_token(BRACKETS[token]), f"{token} is not closed"
            return abs(value) if token == r"\lvert" else value
        if token in BINARY_FUNCTIONS:
            return BINARY_FUNCTIONS[token](self.parse_atom(), self.parse_atom())
        if token == r"\begin{pmatrix}":
            rows = [[self.parse_sum()]]
            while not self.accept_token(r"\end{pmatrix}"):
                if self.remaining.pop(0) == r"\\":
                    rows.append([])
                rows[-1].append(self.parse_sum())
            return np.array(rows)
        value = float(token) if token[0].isdigit() else self.symbols[token]
        return value(self.parse_atom()) if callable(value) else value
