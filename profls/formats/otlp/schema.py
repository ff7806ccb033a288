"""OTLP's revisions. They number their fields differently, and no message says which it is of."""

from functools import cache
from typing import Any, NamedTuple

from msgspec import Raw

from profls.errors import ProflsError
from profls.formats.common.json_messages import JsonMessages
from profls.formats.common.message_tables import MessageTable
from profls.formats.common.messages import Fixed, Messages
from profls.formats.otlp.shape import has_container, is_json, is_profile

# The tags of opentelemetry-proto. In the fields that we read, 1.5 is as 1.4, 1.9 as 1.8, and 1.11 as 1.10.
_REVISIONS = ("1.3", "1.4", "1.6", "1.7", "1.8", "1.10")


class _OtlpField(NamedTuple):
    number: int | tuple[int, ...]
    """In all revisions, or in each of `_REVISIONS`. It is 0 in a revision that lacks the field."""
    json_keys: str
    """Separated by spaces."""

    def number_in(self, revision: str) -> int:
        return self.number if isinstance(self.number, int) else self.number[_REVISIONS.index(revision)]


# fmt: off
_FIELDS = {
    "data.resources":         _OtlpField(1, "resourceProfiles"),
    "data.dictionary":        _OtlpField((0, 0, 0, 2, 2, 2), "dictionary"),
    "data.strings":           _OtlpField((0, 0, 6, 0, 0, 0), "stringTable"),
    "resource.resource":      _OtlpField(1, "resource"),
    "resource.attributes":    _OtlpField(1, "attributes"),
    "resource.scopes":        _OtlpField(2, "scopeProfiles"),
    "scope.profiles":         _OtlpField(2, "profiles"),
    "container.start":        _OtlpField((Fixed(2), 0, 0, 0, 0, 0), "startTimeUnixNano"),
    "container.end":          _OtlpField((Fixed(3), 0, 0, 0, 0, 0), "endTimeUnixNano"),
    "container.profile":      _OtlpField((8, 0, 0, 0, 0, 0), "profile"),
    "profile.sample_types":   _OtlpField(1, "sampleType"),
    "profile.samples":        _OtlpField(2, "samples sample"),
    "profile.locations":      _OtlpField((15, 5, 3, 3, 0, 0), "locationIndices"),
    "profile.time":           _OtlpField((9, 11, 4, 4, Fixed(3), Fixed(3)), "timeUnixNano timeNanos"),
    "profile.duration":       _OtlpField((10, 12, 5, 5, 4, 4), "durationNano durationNanos"),
    "profile.period_type":    _OtlpField((11, 13, 6, 6, 5, 5), "periodType"),
    "profile.period":         _OtlpField((12, 14, 7, 7, 6, 6), "period"),
    "profile.drop_frames":    _OtlpField((7, 0, 0, 0, 0, 0), "dropFrames"),
    "profile.keep_frames":    _OtlpField((8, 0, 0, 0, 0, 0), "keepFrames"),
    "tables.mappings":        _OtlpField((3, 3, 2, 1, 1, 1), "mappingTable mapping"),
    "tables.locations":       _OtlpField((4, 4, 3, 2, 2, 2), "locationTable location"),
    "tables.functions":       _OtlpField((5, 6, 4, 3, 3, 3), "functionTable function"),
    "tables.links":           _OtlpField((18, 9, 5, 4, 4, 4), "linkTable"),
    "tables.strings":         _OtlpField((6, 10, 6, 5, 5, 5), "stringTable"),
    "tables.attributes":      _OtlpField((16, 7, 7, 6, 6, 6), "attributeTable"),
    "tables.stacks":          _OtlpField((0, 0, 0, 0, 7, 7), "stackTable"),
    "stack.locations":        _OtlpField(1, "locationIndices"),
    "value_type.type":        _OtlpField(1, "typeStrindex type"),
    "value_type.unit":        _OtlpField(2, "unitStrindex unit"),
    "sample.locations":       _OtlpField((1, 0, 0, 0, 0, 0), "locationIndex"),
    "sample.start":           _OtlpField((7, 1, 1, 1, 0, 0), "locationsStartIndex"),
    "sample.length":          _OtlpField((8, 2, 2, 2, 0, 0), "locationsLength"),
    "sample.stack":           _OtlpField((0, 0, 0, 0, 1, 1), "stackIndex"),
    "sample.values":          _OtlpField((2, 3, 3, 3, 2, 4), "values value"),
    "sample.labels":          _OtlpField((3, 0, 0, 0, 0, 0), "label"),
    "sample.attributes":      _OtlpField((10, 4, 4, 4, 3, 2), "attributeIndices attributes"),
    "sample.link":            _OtlpField((12, 5, 5, 5, 4, 3), "linkIndex link"),
    "sample.timestamps":      _OtlpField((13, 6, 6, 6, Fixed(5), Fixed(5)), "timestampsUnixNano"),
    "label.key":              _OtlpField(1, "key"),
    "label.text":             _OtlpField(2, "str"),
    "label.number":           _OtlpField(3, "num"),
    "mapping.start":          _OtlpField((2, 1, 1, 1, 1, 1), "memoryStart"),
    "mapping.limit":          _OtlpField((3, 2, 2, 2, 2, 2), "memoryLimit"),
    "mapping.offset":         _OtlpField((4, 3, 3, 3, 3, 3), "fileOffset"),
    "mapping.filename":       _OtlpField((5, 4, 4, 4, 4, 4), "filenameStrindex filename"),
    "mapping.build_id":       _OtlpField((6, 0, 0, 0, 0, 0), "buildId"),
    "mapping.attributes":     _OtlpField((12, 5, 5, 5, 5, 5), "attributeIndices attributes"),
    "location.mapping":       _OtlpField((2, 1, 1, 1, 1, 1), "mappingIndex"),
    "location.address":       _OtlpField((3, 2, 2, 2, 2, 2), "address"),
    "location.lines":         _OtlpField((4, 3, 3, 3, 3, 3), "lines line"),
    "location.type":          _OtlpField((6, 0, 0, 0, 0, 0), "typeIndex"),
    "location.attributes":    _OtlpField((7, 5, 5, 5, 4, 4), "attributeIndices attributes"),
    "line.function":          _OtlpField(1, "functionIndex"),
    "line.line":              _OtlpField(2, "line"),
    "function.name":          _OtlpField((2, 1, 1, 1, 1, 1), "nameStrindex name"),
    "function.system_name":   _OtlpField((3, 2, 2, 2, 2, 2), "systemNameStrindex systemName"),
    "function.filename":      _OtlpField((4, 3, 3, 3, 3, 3), "filenameStrindex filename"),
    "function.start_line":    _OtlpField((5, 4, 4, 4, 4, 4), "startLine"),
    "key_value.key":          _OtlpField(1, "key"),
    "key_value.key_index":    _OtlpField(3, "keyStrindex"),
    "key_value.value":        _OtlpField(2, "value"),
    "attribute.key":          _OtlpField((1, 1, 1, 1, 0, 0), "key"),
    "attribute.key_index":    _OtlpField((0, 0, 0, 0, 1, 1), "keyStrindex"),
    "attribute.value":        _OtlpField(2, "value"),
    "value.string":           _OtlpField(1, "stringValue"),
    "value.bool":             _OtlpField(2, "boolValue"),
    "value.int":              _OtlpField(3, "intValue"),
    "value.string_index":     _OtlpField(8, "stringValueStrindex"),
}
# fmt: on
_JSON_SCHEMA = {name: field.json_keys.split() for name, field in _FIELDS.items()}


def decode(message: bytes) -> MessageTable[Any] | None:
    """A table whose one row is the message, or None if that is of another signal than profiles."""
    if is_json(message):
        data = JsonMessages(_JSON_SCHEMA, [Raw(message)])
        return data if len(data.children("data.resources")) else None
    revision = _revision_of(message)
    return Messages(_schema(revision), [message]) if revision else None


@cache
def _schema(revision: str) -> dict[str, int]:
    return {name: field.number_in(revision) for name, field in _FIELDS.items()}


def _in_revision(revision: str, table: Messages) -> Messages:
    return Messages(_schema(revision), table.rows)


def _revision_of(message: bytes) -> str | None:
    """None if the message is of another signal. Spans, logs and metrics come in the same envelope."""
    data = Messages(_schema("1.10"), [message])
    if len(_in_revision("1.6", data).children("data.strings")):
        return "1.6"
    profiles = data.children("data.resources").children("resource.scopes").children("scope.profiles")
    dictionary = data.children("data.dictionary")
    if not len(dictionary):
        return _revision_without_dictionary(message, profiles)
    if not len(dictionary.children("tables.stacks")):
        return "1.7"
    return _revision_of_samples(profiles.children("profile.samples"), dictionary)


def _revision_without_dictionary(message: bytes, profiles: Messages) -> str | None:
    if has_container(message):
        return "1.3"
    if not is_profile(message):
        return None
    if not len(_in_revision("1.4", profiles).children("tables.strings")):
        raise ProflsError("this OTLP profile has no string table; it is probably cut short")
    return "1.4"


def _revision_of_samples(samples: Messages, dictionary: Messages) -> str:
    """1.8 and 1.10 differ only in how they number the fields of a sample."""
    # A link index is never packed, and its number in each of the two is that of a packed list in the other.
    fitting = [each for each in ("1.10", "1.8") if not len(_in_revision(each, samples).children("sample.link"))]
    if len(fitting) > 1:
        fitting = [each for each in fitting if _are_valid(_in_revision(each, samples), dictionary)]
    if not fitting:
        raise ProflsError("its samples fit no revision of OTLP up to 1.11; it may be of a newer one")
    return fitting[0]


def _are_valid(samples: Messages, dictionary: Messages) -> bool:
    attributes = samples.lists("sample.attributes").values
    links = samples.lists("sample.link")
    value_counts = samples.lists("sample.values").lengths
    stamp_counts = samples.lists("sample.timestamps").lengths
    conditions = (
        (attributes >= 0) & (attributes < len(dictionary.children("tables.attributes"))),
        (links.values == 0) | (links.values < len(dictionary.children("tables.links"))),
        links.lengths <= 1,
        (value_counts > 0) | (stamp_counts > 0),
        (value_counts == stamp_counts) | (value_counts == 0) | (stamp_counts == 0),
    )
    return all(condition.all() for condition in conditions)
