"""DHAT's JSON, from Valgrind and from the Rust crate."""

from profls.formats.common.declaration import Format, json_keys
from profls.formats.common.head import Head


def _is_dhat(head: Head) -> bool:
    return head.has_keys("dhatFileVersion")


DHAT = Format(
    name="dhat",
    detect=_is_dhat,
    reader="profls.formats.dhat.reader",
    signatures=(json_keys("dhatFileVersion"),),
)
