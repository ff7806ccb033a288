"""Places a profile on a folder directly, without the workspace and the queries."""

from profls.formats import read_profile
from profls.placement.files.index import SourceIndex
from profls.placement.placer import Placer
from profls.placement.profiled_text import ProfiledText


def place(root, profile="profile"):
    """The `Placer` of a profile in `root`, which counts as recorded when it was written."""
    path = root / profile
    written = path.stat().st_mtime
    files = SourceIndex([root], [str(each) for each in root.rglob("*") if each.is_file()], mappings={})
    return Placer(read_profile(path), files, ProfiledText(str(path), started=written, written=written))
