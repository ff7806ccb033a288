"""speedscope's JSON, sampled and evented: from py-spy, rbspy, pyinstrument, dotnet-trace and others."""

from profls.formats.common.declaration import Format, RoughSignature
from profls.formats.common.head import Head

_SCHEMA = rb'"\$schema"\s*:\s*"https?:[\\/]+www\.speedscope\.app'
_FRAME_TABLE = rb'"shared"\s*:\s*\{\s*"frames"\s*:\s*\['
_PROFILE_TYPE = rb'"type"\s*:\s*"(sampled|evented)"'


def _is_speedscope(head: Head) -> bool:
    if not head.is_json:
        return False
    if head.contains(_SCHEMA):
        return True
    # Either of the two tables may be so long that it hides the other.
    if head.contains(_FRAME_TABLE) and (not head.is_whole or head.has_keys("profiles")):
        return True
    return head.has_keys("profiles", "unit") and head.contains(_PROFILE_TYPE)


SPEEDSCOPE = Format(
    name="speedscope",
    detect=_is_speedscope,
    reader="profls.formats.speedscope.reader",
    signatures=(
        RoughSignature("json", r"speedscope\.app\\?/file-format"),
        RoughSignature("json", r'"shared"\s*:\s*\{\s*"frames"'),
        RoughSignature("json", _PROFILE_TYPE.decode()),
    ),
    suffixes=(".speedscope.json",),
)
