"""One process's figures for Prometheus. A label is a route's pattern or a status, and never what a request held."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, generate_latest

MEDIA_TYPE = "text/plain; version=0.0.4"


class Metrics:
    def __init__(self) -> None:
        self._registry = kept = CollectorRegistry()
        ProcessCollector(registry=kept)
        self.requests = Counter("eunoe_requests", "Requests that were answered.", ["route", "status"], registry=kept)
        self.seconds = Histogram("eunoe_request_seconds", "How long requests took.", ["route"], registry=kept)
        self.open = Gauge("eunoe_open_requests", "Requests that wait or are being answered.", registry=kept)
        self.records = Counter("eunoe_records", "Records pushed, pulled and refused.", ["way"], registry=kept)

    def text(self) -> bytes:
        return generate_latest(self._registry)
