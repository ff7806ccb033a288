"""How long polling pauses. Here a look at a folder costs a fixed time, and the clock moves only when it is told to."""

import pytest

from profls.workspace.discovery.polling import Poller
from profls.workspace.discovery.scanner import Scanner
from tests.support.programs import write


class CostlyScanner(Scanner):
    cpu_time = 0.0
    seconds_to_check = 0.0

    def changed_folders(self):
        self.cpu_time += self.seconds_to_check
        return super().changed_folders()

    def list_again(self, folders):
        self.cpu_time += len(folders)
        super().list_again(folders)


def pause_after_a_poll(scanner):
    clock = [0.0]
    poller = Poller(now=lambda: clock[0], cpu_time=lambda: scanner.cpu_time)
    clock[0] += poller.seconds_left()
    assert poller.poll_if_due(scanner)
    return poller.seconds_left()


def test_listing_the_files_of_a_checkout_does_not_put_off_the_next_poll(root):
    scanner = CostlyScanner([root], exclude=[])
    write(root, {"checked/out/a.py": ""})
    assert pause_after_a_poll(scanner) == 0.5
    assert scanner.take_changes() == {str(root / "checked" / "out" / "a.py")}


@pytest.mark.parametrize(("cost", "pause"), [(0.006, 2), (1, 4)])
def test_the_pause_grows_with_the_cost_of_a_poll_up_to_a_ceiling(root, cost, pause):
    scanner = CostlyScanner([root], exclude=[])
    scanner.seconds_to_check = cost
    assert pause_after_a_poll(scanner) == pytest.approx(pause)
