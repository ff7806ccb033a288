"""Austin's samples of CPython, as text (`P1;T0:2;file:function:line;... 5000`) or as binary MOJO."""

from profls.formats.austin import AUSTIN, is_mojo
from profls.formats.austin.mojo import read_mojo
from profls.formats.austin.samples import AustinRecording, read_text
from profls.formats.common.stream import ProfileStream
from profls.model import Profile


def read(source: ProfileStream) -> Profile:
    recording = AustinRecording(AUSTIN.name)
    if is_mojo(source.head(asked=True)):
        read_mojo(recording, source.read())
    else:
        read_text(recording, source)
    return recording.finish()
