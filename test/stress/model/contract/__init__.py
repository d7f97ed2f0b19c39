"""What the manual promises of the catalog. Written from it, not from the C code.

A method of Catalog has the name and the arguments of its SQL call. It returns an Outcome or raises a Refusal,
and either names the rule that applied, so that a run can tell which rules its histories reached.
"""

from .bookmarks import Bookmarks
from .cursors import Cursors
from .fences import Fences
from .guards import Guards
from .health import Health
from .ledger import Ledger
from .operations import Operations
from .pauses import Pauses
from .retention import Retention
from .sets import Sets


class Catalog(Fences, Cursors, Ledger, Bookmarks, Retention, Sets, Operations, Pauses, Health, Guards):
    pass
