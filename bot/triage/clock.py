"""The present, for rules whose answers are stored and must be worked out again when time changes them."""

DAY = 24 * 3600
WEEK = 7 * DAY


class Clock:
    def __init__(self, now: float) -> None:
        self.now = now
        # The first moment at which one of the answers given so far changes.
        self.next_change: float | None = None

    def before(self, moment: float) -> bool:
        if self.now >= moment:
            return False
        self.next_change = min(moment, self.next_change or moment)
        return True
