"""How threads are named to the user."""

from collections import Counter

from profls.model import Profile, Thread


def thread_names(profile: Profile) -> list[str]:
    """For each thread, a name that the filter `thread` takes. Namesakes are told apart by their ids."""
    uses = Counter(thread.name for thread in profile.threads)
    names = []
    for thread in profile.threads:
        if thread.name and thread.id and uses[thread.name] > 1:
            names.append(f"{thread.name} ({thread.id})")
        else:
            names.append(thread.name or thread.id)
    return names


def is_thread_named(thread: Thread, spelling: str) -> bool:
    return spelling in (thread.name, thread.id, f"{thread.name} ({thread.id})")
