"""Matches a user's regular expression against functions."""

import re

import numpy as np

from profls.errors import ProflsError
from profls.model import Bools, Profile


def frames_matching(profile: Profile, pattern: str) -> Bools:
    """The frames whose function's name, or whose binary, holds a match."""
    try:
        search = re.compile(pattern).search
    except (re.error, OverflowError) as error:
        raise ProflsError(f"{pattern!r} is not a regular expression: {error}") from None
    matching = [bool(search(each.name) or (each.binary and search(each.binary))) for each in profile.functions]
    return np.array(matching, np.bool_)[profile.frames.function]
