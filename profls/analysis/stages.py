"""The stages between a profile and its figures."""

from profls.analysis.aggregator import Aggregator
from profls.analysis.selection import Selection, select
from profls.model import Profile


def unfiltered(profile: Profile) -> Aggregator:
    """The figures of a whole profile."""
    return select(profile, Selection())
