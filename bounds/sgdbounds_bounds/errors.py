"""The one error that bad input raises."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input. The message is one line: the input, the rule it breaks, and the way out."""


_STEP = "the learning rate is called step, as in step=0.1 or step=0.5/sqrt(k)"
_OTHER_WORDS = {
    **dict.fromkeys(("lr", "learning_rate", "step_size", "stepsize"), _STEP),
    "momentum": "momentum belongs to a method, as in method=heavy-ball beta=0.9",
    "weight_decay": "the penalty is the problem's ridge, as in ridge=0.01",
    "batch_size": "it is the problem's batch, as in batch=16",
    "optimizer": "it is called method, as in method=adam",
}
"""What other libraries call our keys."""


def suggest(name: str, known: Iterable[str]) -> str:
    """The way out of a misspelt name: its nearest match, or else the choices."""
    names = list(known)
    if name.lower() in _OTHER_WORDS:
        return _OTHER_WORDS[name.lower()]
    close = [other for other in names if other.lower() == name.lower()] or get_close_matches(
        name, names, 1, 0.62
    )
    if close:
        return f"did you mean '{close[0]}'?"
    return "choose from " + ", ".join(names[:40]) + (", ..." if len(names) > 40 else "")


def quote(text: object, limit: int = 60) -> str:
    """A user's text, cut to fit in a one-line message."""
    line = " ".join(str(text).split())
    return "'" + (line if len(line) <= limit else line[: limit - 3] + "...") + "'"
