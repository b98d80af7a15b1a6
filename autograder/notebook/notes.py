"""The grader's notes on a submission, and the status that they determine."""

from dataclasses import dataclass
from typing import Literal

Status = Literal["graded", "repaired", "needs_attention", "missing"]


@dataclass(frozen=True)
class Note:
    """A "remark" or "repair" note is also shown to the student. "attention" is for the TA only."""

    kind: Literal["remark", "repair", "attention"]
    text: str


def compute_status(notes: list[Note]) -> Status:
    kinds = {note.kind for note in notes}
    if "attention" in kinds:
        return "needs_attention"
    return "repaired" if "repair" in kinds else "graded"
