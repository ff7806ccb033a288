"""Node, by V8's own profilers."""

from profls.capture.commands import Invocation
from profls.capture.modes import MODES
from profls.capture.recorder import Recorder
from profls.capture.recorders.node.attaching import attach
from profls.capture.recorders.node.launching import launch
from profls.capture.recorders.node.threads import NODE_NAMES

_TOOLS = {"npm", "npx", "yarn", "pnpm", "pnpx", "corepack", "tsx", "ts-node"}


def _suits(invocation: Invocation) -> bool:
    return invocation.name in NODE_NAMES or invocation.name in _TOOLS


RECORDER = Recorder(
    name="node",
    language="Node",
    suits=_suits,
    launch=dict.fromkeys(MODES, launch),
    attach=dict.fromkeys(MODES, attach),
)
