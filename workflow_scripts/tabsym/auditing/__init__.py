"""Which symmetries does a model keep on a table, and is what it breaks more than seed noise?"""

from tabsym.auditing.procedure import assert_invariant, audit, compare
from tabsym.auditing.result import AuditResult

__all__ = ["AuditResult", "assert_invariant", "audit", "compare"]
