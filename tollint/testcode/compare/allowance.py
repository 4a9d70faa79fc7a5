"""Limits the work of comparing tests. Steps are counted, so every machine gives the same answer.

A step is one operator or operand of a condition or a bound, in one case.
"""

_FOR_A_CHANGE = 1_500_000
_MOST_FOR_A_TEST = 400_000
_LEAST_FOR_A_TEST = 5_000
"""What each test may still take once the change's steps are spent. Few ordinary tests need more."""
_LEAST_FOR_A_CHECK = 500
"""What each check may still take once the test's steps are spent, so that a costly one hides no plain one."""


class Allowance:
    """The steps that are left for the tests of one change, which are compared one after another."""

    def __init__(self) -> None:
        self._for_the_change = _FOR_A_CHANGE
        self._for_the_test = _MOST_FOR_A_TEST
        self.has_refused = False
        """Whether something in the current test was left uncompared."""

    def start_a_test(self) -> None:
        self._for_the_test = max(_LEAST_FOR_A_TEST, min(_MOST_FOR_A_TEST, self._for_the_change))
        self.has_refused = False

    def start_a_check(self) -> None:
        self._for_the_test = max(_LEAST_FOR_A_CHECK, self._for_the_test)

    def grants(self, steps: int) -> bool:
        """Take some steps if any are left, and tell whether there were."""
        if self._for_the_test <= 0:
            self.has_refused = True
            return False
        self.take(steps)
        return True

    def take(self, steps: int) -> None:
        self._for_the_test -= steps
        self._for_the_change -= steps
