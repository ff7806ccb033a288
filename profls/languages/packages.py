"""The module or package that a recorded function belongs to."""

from profls.languages import LANGUAGES


def package_of(name: str, file: str | None) -> str | None:
    """The package that a function's name spells, in a language whose names do."""
    for language in LANGUAGES:
        package = language.package_of(name, file)
        if package is not None:
            return package
    return None
