"""Which symmetries does a model keep on a table, and is what it breaks more than seed noise?"""

from tabsym.auditing.comparison import compare
from tabsym.auditing.procedure import assert_invariant, audit
from tabsym.auditing.result import AuditResult
from tabsym.auditing.symmetries import Symmetry

__all__ = ["AuditResult", "Symmetry", "assert_invariant", "audit", "compare"]
