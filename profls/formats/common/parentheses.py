"""Frames that are written as `NAME (PLACE)`."""


def split_last_parentheses(text: str) -> tuple[str, str]:
    """The name and the place, or the text and "". Both may hold parentheses: `f(int) (app (old)/f.c:3)`."""
    end, depth = len(text), 0
    while text.endswith(")") and (start := text.rfind(" (", 0, end)) >= 0:
        depth += text.count(")", start, end) - text.count("(", start, end)
        if depth <= 0:
            return text[:start], text[start + 2 : -1]
        end = start
    name, opening, place = text.rpartition(" (")
    return (name, place[:-1]) if opening and text.endswith(")") else (text, "")
