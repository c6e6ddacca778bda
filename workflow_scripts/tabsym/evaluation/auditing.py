"""The audit's public names, at the path where they were released."""

from tabsym.auditing import AuditResult, assert_invariant, audit

__all__ = ["AuditResult", "assert_invariant", "audit"]
