"""Putting the relay into a DevEco project, taking it out again, and what the project's build makes of it."""

from hmbridge.app.install.advice import next_steps
from hmbridge.app.install.hvigorw import build_commands
from hmbridge.app.install.ledger import installed_modes
from hmbridge.app.install.plan import Change, Plan
from hmbridge.app.install.planning import plan_init, plan_undo
from hmbridge.app.install.stale import stale_sources

__all__ = [
    "Change",
    "Plan",
    "build_commands",
    "installed_modes",
    "next_steps",
    "plan_init",
    "plan_undo",
    "stale_sources",
]
