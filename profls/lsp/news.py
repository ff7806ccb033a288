"""Messages about what is shown that the user might not notice otherwise. Each is given once."""

from profls.lsp.client import ClientProfile
from profls.present.choices import chosen_parts, filter_part
from profls.queries.overview import Overview, why_passed_over

_HOW_TO_CLEAR = "the code action Clear Selection clears it"


class News:
    def __init__(self) -> None:
        self._given: set[object] = set()

    def take(self, overview: Overview, client: ClientProfile) -> list[str]:
        """What has become true since the last call. The overview must be of a workspace that is not loading."""
        by_subject: dict[object, str] = {}
        for choice in overview.choices.filters:
            if choice.has_lapsed:
                part = filter_part(choice)
                by_subject[part.in_words] = f"the {part.in_words} no longer applies. {part.note}"
        if overview.passed_over and not client.wants_status:
            by_subject[overview.passed_over] = why_passed_over(overview.passed_over)
        recording = overview.active.heading.recording if overview.active else None
        if recording and recording.lacks_files and not client.wants_status:
            by_subject[recording.warnings[0]] = f"{recording.name}: {recording.warnings[0]}"
        news = [text for subject, text in by_subject.items() if subject not in self._given]
        self._given = set(by_subject)
        return news


def restored_selection(overview: Overview) -> str | None:
    """For an editor that has no status bar to show it."""
    parts = "; ".join(part.in_words for part in chosen_parts(overview.choices))
    return f"the last selection is back ({parts}); {_HOW_TO_CLEAR}" if parts else None
