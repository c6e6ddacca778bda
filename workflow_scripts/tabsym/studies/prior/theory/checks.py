"""One row of the theory table: a measured value and what the statement says of it."""

from typing import NamedTuple

# The checks run in float64, where rounding error stays far below this.
ROUNDING = 1e-10


class Check(NamedTuple):
    statement: str
    subject: str
    quantity: str
    value: float
    expected: str
    holds: bool


class Checks(NamedTuple):
    """Makes the checks of one statement about one subject."""

    statement: str
    subject: str

    def equal(self, quantity: str, value: float, expected: float) -> Check:
        return Check(*self, quantity, value, f"= {expected:g}", abs(value - expected) <= ROUNDING)

    def nonzero(self, quantity: str, value: float) -> Check:
        return Check(*self, quantity, value, "> 0", value > ROUNDING)

    def below(self, quantity: str, value: float, limit: float) -> Check:
        return Check(*self, quantity, value, f"< {limit:.2g}", value < limit)
