"""The types of every `profls/*` request. The extension's TypeScript types are generated from this."""

from typing import NamedTuple

from msgspec import Struct

from profls.lsp.params import NoParams, SelectParams
from profls.lsp.requests import QUERIES
from profls.lsp.status import StatusJson


class Signature(NamedTuple):
    params: type[Struct]
    result: type[Struct]


REQUESTS = {
    "status": Signature(NoParams, StatusJson),
    "select": Signature(SelectParams, StatusJson),
    **{name: Signature(handler.params, handler.result) for name, handler in QUERIES.items()},
}
