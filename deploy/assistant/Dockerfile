# From the root of the checkout:
#   docker build -f deploy/assistant/Dockerfile -t eunoe-assistant .
# Add --build-arg BROWSER=1 for Chromium. docs/assistant-tools.md says how to run it.

FROM python:3.13-slim-bookworm AS build
ARG BROWSER=""
WORKDIR /checkout
COPY pyproject.toml README.md LICENSE ./
COPY src src
RUN python -m venv /opt/eunoe && /opt/eunoe/bin/pip install --no-cache-dir ".[assistant${BROWSER:+,browser}]"

FROM python:3.13-slim-bookworm
ARG BROWSER=""
RUN apt-get update \
    && apt-get install -y --no-install-recommends bubblewrap git openssh-client tini ${BROWSER:+chromium chromium-sandbox} \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 1000 --create-home eunoe \
    && chmod 700 /home/eunoe
COPY --from=build /opt/eunoe /opt/eunoe
ENV PATH=/opt/eunoe/bin:$PATH PYTHONUNBUFFERED=1
USER 1000
WORKDIR /home/eunoe
# The memories, keys and workspace are in .eunoe, and the search model is in .cache.
VOLUME /home/eunoe
# tini collects the processes that commands leave behind.
ENTRYPOINT ["tini", "--", "eunoe"]
CMD ["assistant", "run"]
