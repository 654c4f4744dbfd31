"""Every tool, in the order in which clients list them."""

from .claims import lock, pick_next, unlock
from .definition import Tool
from .finish import finish
from .learning import propose_learning, review_learning
from .maintain import maintain
from .orient import orient
from .plan import plan, update
from .record_tried import record_tried
from .records import recall, remember
from .run_check import run_check

_ALL = (
    orient,
    pick_next,
    lock,
    unlock,
    record_tried,
    finish,
    plan,
    update,
    remember,
    recall,
    propose_learning,
    review_learning,
    run_check,
    maintain,
)
TOOLS: dict[str, Tool] = {tool.name: tool for tool in _ALL}
