"""The team server's Prometheus metrics, which it serves at /metrics."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector


class Metrics:
    """The Prometheus metrics. A label is a route's pattern or a status, and never what a request held."""

    def __init__(self) -> None:
        self.registry = own = CollectorRegistry()
        ProcessCollector(registry=own)
        self.requests = Counter("eunoe_requests", "Requests that were answered.", ["route", "status"], registry=own)
        self.seconds = Histogram("eunoe_request_seconds", "How long requests took.", ["route"], registry=own)
        self.open = Gauge("eunoe_open_requests", "Requests that wait or are being answered.", registry=own)
        self.records = Counter("eunoe_records", "Records pushed, pulled and refused.", ["way"], registry=own)
