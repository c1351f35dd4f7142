# From the root of the checkout:
#   docker build -f deploy/server/Dockerfile -t eunoe-server .
# docs/team-server.md says how to run it.

FROM python:3.13-slim-bookworm AS build
WORKDIR /checkout
COPY pyproject.toml README.md LICENSE ./
COPY src src
RUN python -m venv /opt/eunoe && /opt/eunoe/bin/pip install --no-cache-dir ".[server]"

FROM python:3.13-slim-bookworm
RUN useradd --uid 1000 eunoe
COPY --from=build /opt/eunoe /opt/eunoe
ENV PATH=/opt/eunoe/bin:$PATH PYTHONUNBUFFERED=1
USER 1000
EXPOSE 7438
HEALTHCHECK --interval=15s --timeout=10s --start-period=30s \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 7438); c.request('GET', '/health'); raise SystemExit(c.getresponse().status != 200)"]
CMD ["eunoe", "cloud", "serve", "--host", "0.0.0.0"]
