"""Profiles on the source. The command line and the LSP requests are the interface; all else is internal."""

__version__ = "0.1.0"
__all__ = ["__version__"]


def load_ipython_extension(shell: object) -> None:
    """IPython calls this for `%load_ext profls`."""
    from profls.cli.magic import install

    install(shell)
