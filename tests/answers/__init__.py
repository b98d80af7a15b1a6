"""Recorded answers: one file for each assignment, named as its directory in source/.

An answer is a function that replaces the exercise's own. It sees the names that the assignment's
setup cell defines, and imports anything else inside its body. `devtools.answers` parses these
files, so the decorators are only markers, and their arguments must be literals.
"""


def wrong(exercise, says):
    """Mark a wrong answer. `says` is a substring of the cause that a visible check must give.

    `says` is None if only a hidden check detects the mistake.
    """
    return lambda function: function


def right(exercise):
    """Mark a right answer that is written differently from the reference."""
    return lambda function: function
