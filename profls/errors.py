from collections.abc import Iterable

_MOST_LISTED = 30


class ProflsError(Exception):
    """Bad input: a file, an option or a request. The message is for the user, and names the cause."""


def listed(names: Iterable[str]) -> str:
    """The choices that a message offers, each once."""
    distinct = list(dict.fromkeys(names))
    text = ", ".join(distinct[:_MOST_LISTED])
    if len(distinct) > _MOST_LISTED:
        text += f" and {len(distinct) - _MOST_LISTED} more"
    return text or "none"
