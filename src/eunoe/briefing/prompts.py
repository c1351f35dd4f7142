"""Reading a prompt: whether a person wrote it, and whether it asks for something to be remembered."""

import re

from eunoe.text import terms

_CHATTER = (
    "ahead alright awesome bye carry continue cool done fine go going good great hello hey hi keep lgtm look looks "
    "next nice nope ok okay perfect please proceed right sounds sure thank thanks thx work works yeah yep yes "
    "adelante bien bueno chau continua dale favor gracias hola listo perfecto segui sigue vale si "
    "obrigado obrigada sim merci oui danke ja weiter grazie да спасибо"
)

_REMEMBER = (
    r"(?:remember(?: this| that)?(?: for (?:later|next time|the future))?|recuerda(?: esto)?"
    r"|record[aá] esto|lembre-se(?: disso)?|souviens-toi(?: de ceci)?|retiens ceci|merke? dir(?: das)?"
    r"|ricorda(?: questo)?|запомни(?: это)?|请?记住(?:这个)?|覚えて(?:おいて)?) ?[:：]"
)

# Openings of a sentence that sets a rule, takes a decision or puts the agent right.
_LESSONS = (
    "remember |note th|keep in mind|from now on|in future|in the future|going forward|always |never |don't ever"
    "|do not ever|no, |that's wrong|that is wrong|i prefer|we decided|we've decided|we always|we never|let's go with"
    "|stop using|recuerda |siempre |nunca |de ahora en |a partir de ahora|prefiero |decidimos |lembre|sempre "
    "|desormais|toujours |jamais |ab jetzt|ab sofort|immer |niemals |запомни|всегда |никогда "
)


def is_chatter(prompt: str) -> bool:
    """As "yes, go on" is: it says nothing of what the work is."""
    return len(prompt) < 200 and set(_CHATTER.split()).issuperset(terms.without_small_words(terms.words(prompt)))


def teaches(prompt: str) -> bool:
    text = terms.fold(_own_words(prompt)[:2000]).lower().replace("’", "'").replace("please ", "")
    openings = tuple(_LESSONS.split("|"))
    return "remember this" in text or any(
        sentence.strip().startswith(openings) for sentence in re.split(r"[.!?;] |\n", text)
    )


def is_rule(lesson: str) -> bool:
    """Whether it says how to work, which belongs in every briefing, or only states a fact."""
    modal = "always never must prefer only avoid don should siempre nunca prefiero sempre toujours jamais immer nie"
    words = terms.words(lesson[:300])
    return not set(modal.split()).isdisjoint(words) or words[:1] in (["use"], ["do"], ["no"], ["usa"])


def summary_in(text: str) -> str:
    """A compaction's summary, without the reasoning that the host had its model write first."""
    return text.rpartition("<summary>")[2].partition("</summary>")[0].strip() or text


def to_remember(prompt: str) -> str | None:
    """What follows "remember this:", to the end of its paragraph or list.

    It must be the user's own order. Deep in a long prompt it is more likely part of something pasted.
    """
    if ":" not in prompt[:500] and "：" not in prompt[:500]:  # spares most prompts the compiling of the pattern
        return None
    lead_in = r"(?:(?:ok|okay|so|and|also|btw|please|can you|could you),? ){0,3}"
    found = re.search(rf"(?i)(?:^|\n|[.!?,] ){lead_in}{_REMEMBER}", prompt[:500])
    if not found:
        return None
    before, after = prompt[: found.start()], prompt[found.end() :]
    if before and (len(prompt) > 600 or "\n" in before or any(sign in before for sign in '"“>`:')):
        return None
    if after.rstrip().endswith("?") and "\n" not in after and " you " not in found[0].lower():
        return None  # "remember: which port was it?"
    is_block = after.lstrip(" ").startswith("\n")  # the order stands on a line of its own, over all that follows
    kept, fences = list[str](), 0
    for paragraph in re.split(r"\n(?:[ \t]*+\n)+", after.strip()):
        if kept and not (
            is_block or fences % 2 or kept[-1].endswith(":") or re.match(r"[-*] |\d+[.)] |```", paragraph)
        ):
            break
        kept.append(paragraph)
        fences += paragraph.count("```")
    return "\n\n".join(kept) if any(map(str.isalnum, kept[0])) else None


def _own_words(prompt: str) -> str:
    return " ".join(prompt.split("```")[::2])
