"""What `profls timeline` prints."""

import json
import shutil
from argparse import Namespace

import msgspec

from profls.errors import ProflsError
from profls.present.timeline import timeline_json
from profls.present.timeline_terminal import MOST_THREADS, WIDTH_BESIDE_BARS, track_lines
from profls.queries.context import Context
from profls.queries.timeline import DEFAULT_SPANS, TracksRequest, timeline, tracks

_FEWEST_CELLS = 20
_MOST_CELLS = 10_000
_SIZE_WITHOUT_A_TERMINAL = (120, 24)


def timeline_text(options: Namespace, context: Context) -> str:
    if options.buckets == 0:
        raise ProflsError("--buckets must be 1 or more")
    if options.json:
        return json.dumps(msgspec.to_builtins(timeline_json(timeline(context, options.buckets or DEFAULT_SPANS))))
    columns = shutil.get_terminal_size(_SIZE_WITHOUT_A_TERMINAL).columns
    spans = min(options.buckets or max(columns - WIDTH_BESIDE_BARS, _FEWEST_CELLS), _MOST_CELLS)
    request = TracksRequest(spans=spans, is_exact=bool(options.buckets), most_threads=MOST_THREADS, whole_run=False)
    return "\n".join(track_lines(tracks(context, request)))
