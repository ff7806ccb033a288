"""OTLP's revisions. They number their fields differently, and no message says which it is of."""

from functools import cache
from typing import Any

from msgspec import Raw

from profls.errors import ProflsError
from profls.formats.common.json_messages import JsonMessages
from profls.formats.common.messages import Fixed, Messages, Table
from profls.formats.otlp.shape import has_container, is_json, is_profile

# The tags of opentelemetry-proto. In the fields that we read, 1.5 is as 1.4, 1.9 as 1.8, and 1.11 as 1.10.
_REVISIONS = ("1.3", "1.4", "1.6", "1.7", "1.8", "1.10")

# Each field's number, in all revisions or in each (0: it has none), and its keys in JSON.
# fmt: off
_FIELDS: dict[str, tuple[int | tuple[int, ...], str]] = {
    "data.resources":         (1, "resourceProfiles"),
    "data.dictionary":        ((0, 0, 0, 2, 2, 2), "dictionary"),
    "data.strings":           ((0, 0, 6, 0, 0, 0), "stringTable"),
    "resource.resource":      (1, "resource"),
    "resource.attributes":    (1, "attributes"),
    "resource.scopes":        (2, "scopeProfiles"),
    "scope.profiles":         (2, "profiles"),
    "container.start":        ((Fixed(2), 0, 0, 0, 0, 0), "startTimeUnixNano"),
    "container.end":          ((Fixed(3), 0, 0, 0, 0, 0), "endTimeUnixNano"),
    "container.profile":      ((8, 0, 0, 0, 0, 0), "profile"),
    "profile.sample_types":   (1, "sampleType"),
    "profile.samples":        (2, "samples sample"),
    "profile.locations":      ((15, 5, 3, 3, 0, 0), "locationIndices"),
    "profile.time":           ((9, 11, 4, 4, Fixed(3), Fixed(3)), "timeUnixNano timeNanos"),
    "profile.duration":       ((10, 12, 5, 5, 4, 4), "durationNano durationNanos"),
    "profile.period_type":    ((11, 13, 6, 6, 5, 5), "periodType"),
    "profile.period":         ((12, 14, 7, 7, 6, 6), "period"),
    "profile.drop_frames":    ((7, 0, 0, 0, 0, 0), "dropFrames"),
    "profile.keep_frames":    ((8, 0, 0, 0, 0, 0), "keepFrames"),
    "tables.mappings":        ((3, 3, 2, 1, 1, 1), "mappingTable mapping"),
    "tables.locations":       ((4, 4, 3, 2, 2, 2), "locationTable location"),
    "tables.functions":       ((5, 6, 4, 3, 3, 3), "functionTable function"),
    "tables.links":           ((18, 9, 5, 4, 4, 4), "linkTable"),
    "tables.strings":         ((6, 10, 6, 5, 5, 5), "stringTable"),
    "tables.attributes":      ((16, 7, 7, 6, 6, 6), "attributeTable"),
    "tables.stacks":          ((0, 0, 0, 0, 7, 7), "stackTable"),
    "stack.locations":        (1, "locationIndices"),
    "value_type.type":        (1, "typeStrindex type"),
    "value_type.unit":        (2, "unitStrindex unit"),
    "sample.locations":       ((1, 0, 0, 0, 0, 0), "locationIndex"),
    "sample.start":           ((7, 1, 1, 1, 0, 0), "locationsStartIndex"),
    "sample.length":          ((8, 2, 2, 2, 0, 0), "locationsLength"),
    "sample.stack":           ((0, 0, 0, 0, 1, 1), "stackIndex"),
    "sample.values":          ((2, 3, 3, 3, 2, 4), "values value"),
    "sample.labels":          ((3, 0, 0, 0, 0, 0), "label"),
    "sample.attributes":      ((10, 4, 4, 4, 3, 2), "attributeIndices attributes"),
    "sample.link":            ((12, 5, 5, 5, 4, 3), "linkIndex link"),
    "sample.timestamps":      ((13, 6, 6, 6, Fixed(5), Fixed(5)), "timestampsUnixNano"),
    "label.key":              (1, "key"),
    "label.text":             (2, "str"),
    "label.number":           (3, "num"),
    "mapping.start":          ((2, 1, 1, 1, 1, 1), "memoryStart"),
    "mapping.limit":          ((3, 2, 2, 2, 2, 2), "memoryLimit"),
    "mapping.offset":         ((4, 3, 3, 3, 3, 3), "fileOffset"),
    "mapping.filename":       ((5, 4, 4, 4, 4, 4), "filenameStrindex filename"),
    "mapping.build_id":       ((6, 0, 0, 0, 0, 0), "buildId"),
    "mapping.attributes":     ((12, 5, 5, 5, 5, 5), "attributeIndices attributes"),
    "location.mapping":       ((2, 1, 1, 1, 1, 1), "mappingIndex"),
    "location.address":       ((3, 2, 2, 2, 2, 2), "address"),
    "location.lines":         ((4, 3, 3, 3, 3, 3), "lines line"),
    "location.type":          ((6, 0, 0, 0, 0, 0), "typeIndex"),
    "location.attributes":    ((7, 5, 5, 5, 4, 4), "attributeIndices attributes"),
    "line.function":          (1, "functionIndex"),
    "line.line":              (2, "line"),
    "function.name":          ((2, 1, 1, 1, 1, 1), "nameStrindex name"),
    "function.system_name":   ((3, 2, 2, 2, 2, 2), "systemNameStrindex systemName"),
    "function.filename":      ((4, 3, 3, 3, 3, 3), "filenameStrindex filename"),
    "function.start_line":    ((5, 4, 4, 4, 4, 4), "startLine"),
    "key_value.key":          (1, "key"),
    "key_value.key_index":    (3, "keyStrindex"),
    "key_value.value":        (2, "value"),
    "attribute.key":          ((1, 1, 1, 1, 0, 0), "key"),
    "attribute.key_index":    ((0, 0, 0, 0, 1, 1), "keyStrindex"),
    "attribute.value":        (2, "value"),
    "value.string":           (1, "stringValue"),
    "value.bool":             (2, "boolValue"),
    "value.int":              (3, "intValue"),
    "value.string_index":     (8, "stringValueStrindex"),
}
# fmt: on
_JSON_SCHEMA = {field: keys.split() for field, (_, keys) in _FIELDS.items()}


def decode(message: bytes) -> Table[Any] | None:
    """A table whose one row is the message, or None if that is of another signal than profiles."""
    if is_json(message):
        data = JsonMessages(_JSON_SCHEMA, [Raw(message)])
        return data if len(data.children("data.resources")) else None
    revision = _revision_of(message)
    return Messages(_schema(revision), [message]) if revision else None


def profiles_of(data: Table[Any]) -> Table[Any]:
    return data.children("data.resources").children("resource.scopes").children("scope.profiles")


@cache
def _schema(revision: str) -> dict[str, int]:
    column = _REVISIONS.index(revision)
    return {field: n if isinstance(n, int) else n[column] for field, (n, _) in _FIELDS.items()}


def _revision_of(message: bytes) -> str | None:
    def in_revision(revision: str, table: Table[bytes]) -> Messages:
        return Messages(_schema(revision), table.rows)

    data = Messages(_schema("1.10"), [message])
    if len(in_revision("1.6", data).children("data.strings")):
        return "1.6"
    profiles, dictionary = profiles_of(data), data.children("data.dictionary")
    if not len(dictionary):
        # Spans, logs and metrics come in the same envelope.
        if has_container(message):
            return "1.3"
        if not is_profile(message):
            return None
        if not len(in_revision("1.4", profiles).children("tables.strings")):
            raise ProflsError("this OTLP profile has no string table; it is probably cut short")
        return "1.4"
    if not len(dictionary.children("tables.stacks")):
        return "1.7"
    samples = profiles.children("profile.samples")
    # A link index is never packed, and its number in each of the two is that of a list in the other.
    fitting = [r for r in ("1.10", "1.8") if not len(in_revision(r, samples).children("sample.link"))]
    if len(fitting) > 1:
        fitting = [revision for revision in fitting if _fits(in_revision(revision, samples), dictionary)]
    if not fitting:
        raise ProflsError("its samples fit no revision of OTLP up to 1.11; it may be of a newer one")
    return fitting[0]


def _fits(samples: Messages, dictionary: Messages) -> bool:
    attributes, links = samples.lists("sample.attributes").values, samples.lists("sample.link")
    values, stamps = samples.lists("sample.values").lengths, samples.lists("sample.timestamps").lengths
    return bool(
        ((attributes >= 0) & (attributes < len(dictionary.children("tables.attributes")))).all()
        and ((links.values == 0) | (links.values < len(dictionary.children("tables.links")))).all()
        and (links.lengths <= 1).all()
        and (values + stamps > 0).all()
        and ((values == stamps) | (values == 0) | (stamps == 0)).all()
    )
