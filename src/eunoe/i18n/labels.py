"""The words that both screens have for Eunoe's own terms."""

import time

from eunoe import clock
from eunoe.i18n import N_, _, ngettext

_TERMS = {
    # Types and scopes.
    "decision": N_("decision"),
    "policy": N_("policy"),
    "preference": N_("preference"),
    "pattern": N_("pattern"),
    "bugfix": N_("bug fix"),
    "architecture": N_("architecture"),
    "config": N_("configuration"),
    "discovery": N_("discovery"),
    "session_summary": N_("session summary"),
    "project": N_("project"),
    "global": N_("global"),
    "personal": N_("personal"),
    # Who wrote a memory, and what a version did.
    "user": N_("user"),
    "agent": N_("agent"),
    "import": N_("imported"),
    "teammate": N_("teammate"),
    "reflection": N_("inferred"),
    "saved": N_("saved"),
    "edited": N_("edited"),
    "deleted": N_("deleted"),
    "restored": N_("restored"),
    # Against the code.
    "fresh": N_("fresh"),
    "moved": N_("moved"),
    "changed": N_("changed"),
    "gone": N_("gone"),
    "elsewhere": N_("on another branch"),
    "unanchored": N_("cites no code"),
    "unchecked": N_("not checked"),
    # Verdicts on pairs, and a memory's caveats.
    "pending": N_("waits for a verdict"),
    "supersedes": N_("replaces"),
    "conflicts_with": N_("conflicts with"),
    "related": N_("related"),
    "compatible": N_("both hold"),
    "scoped": N_("each holds in its place"),
    "not_conflict": N_("no conflict"),
    "superseded": N_("replaced by"),
    "conflict": N_("conflicts with"),
    "challenged": N_("may be outdated by"),
}
_REASONS = {
    "briefing": N_("briefing at the start"),
    "hint": N_("matched the prompt"),
    "correction": N_("corrected since it was shown"),
    "file": N_("cites a file that was opened"),
    "drift": N_("its edit changed cited code"),
    "error": N_("mentions a command's error"),
    "reminder": N_("reminder to save"),
    "remembered": N_("saved at the user's request"),
    "asked": N_("the agent asked"),
}
_SETTINGS = {
    "briefing": N_("Size of the briefing"),
    "hints": N_("Offer memories unasked"),
    "reminders": N_("Remind the agent to save"),
    "reminder_minutes": N_("Minutes before a reminder"),
    "capture_prompts": N_("Keep prompts and last answers"),
    "prompt_days": N_("Days to keep prompts (0 keeps all)"),
    "keep_history": N_("Keep conversation history"),
    "history_days": N_("Days to keep history (0 keeps all)"),
    "triggers": N_("More phrases that save a memory"),
    "aliases": N_("More words that mean the same"),
    "interface": N_("Language of the screens"),
    "voice": N_("What you see in the agent's conversation"),
    "voice_language": N_("Language of those lines"),
    "language": N_("Language that agents write memories in"),
    "semantic_search": N_("Search by meaning"),
    "model": N_("Search model"),
    "worker_idle_minutes": N_("Idle minutes before the worker leaves"),
    "reflect": N_("When a model learns from conversations"),
    "reflect_steps": N_("Steps between reflections"),
    "reflect_apply": N_("Apply a reflection's edits, or ask first"),
    "reflect_daily_tokens": N_("Most tokens for reflection in a day"),
    "llm_model": N_("Language model"),
    "llm_aux_model": N_("Cheaper model for background work"),
    "llm_base_url": N_("Address of a local model server"),
}


def term(name: str) -> str:
    """A type, a scope, an origin, a version's action, a state, a verdict or a caveat."""
    return _(_TERMS[name]) if name in _TERMS else name


def reason(name: str) -> str:
    """Why an agent was told something."""
    return _(_REASONS[name]) if name in _REASONS else name


def setting(name: str) -> str:
    return _(_SETTINGS[name])


def ago(at: float) -> str:
    seconds = max(0, clock.now() - at)
    if seconds < clock.MINUTE:
        return _("just now")
    if seconds < clock.HOUR:
        return ngettext("{count} minute ago", "{count} minutes ago", int(seconds / clock.MINUTE))
    if seconds < clock.DAY:
        return ngettext("{count} hour ago", "{count} hours ago", int(seconds / clock.HOUR))
    if seconds < 60 * clock.DAY:
        return ngettext("{count} day ago", "{count} days ago", int(seconds / clock.DAY))
    return date(at)


def date(at: float, *, with_time: bool = False) -> str:
    """Local, and with the year first, which no reader takes for another day."""
    return time.strftime("%Y-%m-%d %H:%M" if with_time else "%Y-%m-%d", time.localtime(at))
