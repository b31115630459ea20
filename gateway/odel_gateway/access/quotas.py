"""What one owner may use. Where there are no keys there is nobody to be fair to, so only a limit that is set holds."""

import math
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from odel.errors import Busy
from odel_gateway.access.policy import Policy

# The page asks for a reply's Markdown several times a second.
_REQUESTS_PER_MINUTE = 3000
_RUNNING_TURNS = 16


class Quotas:
    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._paid_up_at: dict[str, float] = {}
        self._running: Counter[str] = Counter()

    def count_request(self, owner: str) -> None:
        """A minute's worth may come at once."""
        if limit := self._limit(self._policy.settings.max_requests_per_minute, _REQUESTS_PER_MINUTE):
            now = time.monotonic()
            debt_s = max(0, self._paid_up_at.get(owner, now) - now) + 60 / limit
            if debt_s > 60:
                message = f"You are over {limit:,} requests a minute. Slow down, or raise ODEL_MAX_REQUESTS_PER_MINUTE."
                refusal = Busy(message, code="rate_limited")
                refusal.retry_after_s = math.ceil(debt_s - 60)
                raise refusal
            self._paid_up_at[owner] = now + debt_s

    @contextmanager
    def turn(self, owner: str) -> Iterator[None]:
        limit = self._limit(self._policy.settings.max_running_turns, _RUNNING_TURNS)
        if limit and self._running[owner] >= limit:
            message = f"Your limit of running turns is {limit}. Wait for one to end, or raise ODEL_MAX_RUNNING_TURNS."
            raise Busy(message, code="too_many_turns")
        self._running[owner] += 1
        try:
            yield
        finally:
            self._running[owner] -= 1

    def _limit(self, chosen: int | None, default: int) -> int | None:
        return chosen or (default if self._policy.needs_keys else None)
