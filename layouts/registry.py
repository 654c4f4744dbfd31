"""Every layout, in the order in which their work is offered and ties between homes are broken."""

from .adr import Decisions
from .build_memory import BuildMemory
from .context_bank import ContextBank
from .domain_memory import DomainMemory
from .events import Events
from .memory_bank import MemoryBank
from .protocols import Layout
from .rules import Rules
from .settings import SettingsFile

LAYOUTS: tuple[Layout, ...] = (
    SettingsFile(),
    BuildMemory(),
    DomainMemory(),
    Decisions(),
    MemoryBank(),
    ContextBank(),
    Rules(),
    Events(),
)
