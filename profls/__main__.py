import sys

from profls.system import console, memory


def run() -> None:
    if sys.argv[1:2] not in (["serve"], ["mcp"], ["record"], ["compare"], ["pull"]):
        memory.tune_for_one_query()
    from profls.cli import main

    console.exit_at_once(main())


if __name__ == "__main__":
    run()
