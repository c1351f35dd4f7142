"""Mapping another encoder's cosines onto the default model's scale, so that one set of thresholds serves both."""

import numpy as np

from eunoe.embeddings.encoder import Encoder

# What the default model gives the probes below, on average: a question with its own answer, and with the others.
_MATCHING, _UNRELATED = 0.825, 0.72

PROBES = {
    "why do uploads time out": "Large files failed because the proxy closes idle connections after 60 seconds.",
    "which package manager do we use": "The repository moved from npm to pnpm; the lock file is pnpm-lock.yaml.",
    "how are passwords stored": "Credentials are hashed with Argon2id and a salt for each user.",
    "flaky date test": "The calendar test failed near midnight because it read the local time zone.",
    "can I force push to main": "Never rewrite the history of the main branch; revert the commit instead.",
    "slow dashboard query": "The report page took nine seconds until the orders table got an index on created_at.",
    "where do translations live": "Text for each language is in locales/, one JSON file a language.",
    "app crashes at launch on Android": "The mobile build died on start-up when the minifier removed a needed class.",
    "how do we release": "Pushing a version tag makes the pipeline build, sign and publish the package.",
    "customers charged twice": "Payment webhooks can arrive more than once, so each has an idempotency key.",
    "dark mode colours": "Theme colours come from CSS variables, never from literal hex values.",
    "memory leak in the image service": "Thumbnails stayed in an unbounded cache until the process ran out of RAM.",
}


def fit(encoder: Encoder) -> tuple[float, float] | None:
    """Return the scale and offset that map an encoder's cosines onto the default model's, or None if it is useless."""
    questions = np.array([encoder.query(question) for question in PROBES])
    cosines = questions @ np.array([encoder.passage(answer) for answer in PROBES.values()]).T
    is_pair = np.eye(len(PROBES), dtype=bool)
    matching, unrelated = float(cosines[is_pair].mean()), float(cosines[~is_pair].mean())
    if not matching - unrelated > 0.01:
        return None
    scale = (_MATCHING - _UNRELATED) / (matching - unrelated)
    return scale, _UNRELATED - scale * unrelated
