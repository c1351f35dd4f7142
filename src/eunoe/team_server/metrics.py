"""One process's Prometheus metrics. A label is a route's pattern or a status, and never what a request held."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, generate_latest

MEDIA_TYPE = "text/plain; version=0.0.4"


class Metrics:
    """The counters and timings that /metrics serves."""

    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.requests = Counter(
            "eunoe_requests", "Requests that were answered.", ["route", "status"], registry=registry
        )
        self.seconds = Histogram("eunoe_request_seconds", "How long requests took.", ["route"], registry=registry)
        self.open = Gauge("eunoe_open_requests", "Requests that wait or are being answered.", registry=registry)
        self.records = Counter("eunoe_records", "Records pushed, pulled and refused.", ["way"], registry=registry)

    def text(self) -> bytes:
        return generate_latest(self._registry)
