"""The watches that macOS uses. On Linux, only the development tools include watchdog."""

from profls.system.watches import FileEvent
from profls.system.watches.by_watchdog import WatchdogWatches
from tests.support.workspaces import wait_for


def test_a_new_file_a_write_and_the_loss_of_the_folder_are_reported(tmp_path):
    folder = tmp_path.resolve() / "watched"
    folder.mkdir()
    file = folder / "p.folded"
    events = []
    watches = WatchdogWatches(events.extend)
    try:
        watches.add(str(folder))
        file.write_text("main 1")
        wait_for(lambda: {FileEvent(str(file), is_write=False), FileEvent(str(file), is_write=True)} <= set(events))
        file.unlink()
        folder.rmdir()
        wait_for(lambda: watches.deaf() == {str(folder)})
        watches.remove(str(folder))
        assert not watches.deaf()
    finally:
        watches.close()
