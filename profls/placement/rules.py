"""Runs an ordered list of rules, of which the first that answers decides.

A rule is a function from a frozen record of evidence to a result, or to None if it has nothing to say. It changes
nothing. Its name is logged at debug level when it decides, and the marker tests refer to it by that name.
"""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

_Evidence = TypeVar("_Evidence")
_Result = TypeVar("_Result")

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Decision(Generic[_Result]):
    rule: str
    result: _Result


def decide(rules: Sequence[Callable[[_Evidence], _Result | None]], evidence: _Evidence) -> Decision[_Result]:
    """The last rule of the list must always answer. The log names the case by `str(evidence)`."""
    for rule in rules:
        result = rule(evidence)
        if result is not None:
            _log.debug("%s decides on %s: %s", rule.__name__, evidence, result)
            return Decision(rule.__name__, result)
    raise AssertionError(f"no rule decides on {evidence}")
