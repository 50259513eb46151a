"""The rows of the width benchmark. Each differs from the plain one in a feature, in its messages, or in both."""
from dataclasses import dataclass, replace
from typing import Iterator

SELECTOR = "region IN ('EU', 'UK') AND amount >= 0"
NUMBER_DIGITS = 10
KIB, MIB = 2**10, 2**20


@dataclass(frozen=True)
class Case:
    """`count` persistent text messages, each of which starts with its number, wait in a backlog and are then taken."""
    feature: str = "plain"
    shape: str = "16 B"
    count: int = 30_000
    sizes: tuple[int, ...] = (16,)
    groups: int = 0
    properties: int = 0
    subscribers: int = 0
    paged_out: bool = False

    @property
    def batch(self) -> int:
        """The messages in one transaction. Tuned ActiveMQ dispatches no more than 200 until some are acknowledged."""
        return max(1, min(200, 4 * MIB * len(self.sizes) // sum(self.sizes)))

    @property
    def deliveries(self) -> int:
        return self.count * max(1, self.subscribers)

    def fewer(self, divisor: int) -> "Case":
        return replace(self, count=max(self.count // divisor, min(self.count, 20)))

    def job(self, url: str, verb: str, place: str) -> list[object]:
        """The words that the C++ and Java drivers read."""
        return [url, verb, place, self.feature, SELECTOR.replace(" ", "~"), self.count, self.batch, self.groups,
                self.properties, self.subscribers, *self.sizes]

    def messages(self) -> Iterator[tuple[str, dict[str, object], dict[str, object]]]:
        """Bodies, properties, and headers named as in the JSON form. A delay is left to the sender."""
        padding = {f"p{index}": "value" for index in range(self.properties)}
        for number in range(self.count):
            body = f"{number:0{NUMBER_DIGITS}}".ljust(self.sizes[number % len(self.sizes)], "x")
            properties = {**padding, "region": "EU", "amount": number} if self.feature == "selectors" else padding
            headers = {"group": f"g{number % self.groups}"} if self.groups else {}
            if self.feature == "priorities":
                headers["priority"] = number % 10
            if self.feature == "dedup":
                headers["dedup_id"] = str(number)
                yield body, properties, headers
            yield body, properties, headers

    def verify(self, bodies: list[str] | list[bytes]) -> None:
        found = sorted((int(body[:NUMBER_DIGITS]), len(body)) for body in bodies)
        assert found == [(number, self.sizes[number % len(self.sizes)]) for number in range(self.count)], \
            f"{len(found)} messages are not the {self.count} that were sent"


def _variations(case: Case) -> list[Case]:
    return [case,
            replace(case, shape="4 KiB", count=4_000, sizes=(4 * KIB,)),
            replace(case, shape="1 MiB", count=24, sizes=(MIB,)),
            replace(case, shape="mixed sizes", count=2_000, sizes=(*[16, 256, 4 * KIB] * 33, MIB)),
            replace(case, shape="50 properties", count=4_000, properties=50),
            replace(case, shape="4 KiB, paged out", count=6_000, sizes=(4 * KIB,), paged_out=True),
            replace(case, shape="deep", count=10 * case.count)]


CASES = [variation for case in (
    Case(), Case("selectors"), Case("priorities"), Case("groups", groups=1_000), Case("delays"), Case("dedup"),
    Case("retries"), Case("fan-out", count=5_000, subscribers=10), Case("state", groups=1_000),
    Case("timers", groups=1_000), Case("browse"), Case("purge"), Case("replay"), Case("backup"), Case("tls"),
) for variation in _variations(case)]
CASES += [Case("state-export", groups=30_000), Case("state-export", "deep", 300_000, groups=300_000)]
