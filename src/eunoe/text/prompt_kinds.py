"""Recognising kinds of prompt: chatter, and prompts that may set a rule."""

import re

from eunoe.text import fences, terms

_CHATTER = (
    "ahead alright awesome bye carry continue cool done fine go going good great hello hey hi keep lgtm look looks "
    "next nice nope ok okay perfect please proceed right sounds sure thank thanks thx work works yeah yep yes "
    "adelante bien bueno chau continua dale favor gracias hola listo perfecto segui sigue vale si "
    "obrigado obrigada sim merci oui danke ja weiter grazie да спасибо"
)

# Openings of a sentence that sets a rule, takes a decision or puts the agent right.
_RULE_OPENINGS = (
    "remember |note th|keep in mind|from now on|in future|in the future|going forward|always |never |don't ever"
    "|do not ever|no, |that's wrong|that is wrong|i prefer|we decided|we've decided|we always|we never|let's go with"
    "|stop using|recuerda |siempre |nunca |de ahora en |a partir de ahora|prefiero |decidimos |lembre|sempre "
    "|desormais|toujours |jamais |ab jetzt|ab sofort|immer |niemals |запомни|всегда |никогда "
)


def is_chatter(prompt: str) -> bool:
    """Return whether a prompt says nothing about the work, like "yes, go on"."""
    return len(prompt) < 200 and set(_CHATTER.split()).issuperset(terms.without_stopwords(terms.words(prompt)))


def may_set_rule(prompt: str) -> bool:
    """Return whether a prompt seems to set a rule, take a decision or correct the agent."""
    unfenced = " ".join(fences.typed_prose(prompt))
    text = terms.fold(unfenced[:2000]).lower().replace("’", "'").replace("please ", "")
    openings = tuple(_RULE_OPENINGS.split("|"))
    sentences = re.split(r"[.!?;] |\n", text) if any(map(text.__contains__, openings)) else []  # seldom compiled
    return "remember this" in text or any(sentence.strip().startswith(openings) for sentence in sentences)
