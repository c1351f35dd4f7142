"""Asks any kind of model one question, with no tools."""

from eunoe.llm import answers, choice, cli_models
from eunoe.llm.answers import Answer, Question
from eunoe.llm.choice import ModelChoice


def ask(model: ModelChoice, question: Question) -> Answer:
    """Ask a model one question and return its answer, with token counts estimated where it reports none."""
    choice.require_ready(model)
    if model.provider == "claude":
        answer = cli_models.ask_claude(model, question)
    elif model.provider == "codex":
        answer = cli_models.ask_codex(model, question)
    else:
        from eunoe.llm import providers

        answer = providers.ask(model, question)
    output_tokens = answer.output_tokens or answers.estimate_tokens(answer.text)
    return answer._replace(input_tokens=answer.input_tokens or question.tokens, output_tokens=output_tokens)
