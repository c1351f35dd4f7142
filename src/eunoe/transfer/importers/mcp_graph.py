"""Importing the MCP memory server's graph. Each observation becomes a memory, titled with its entity."""

import re
from collections import defaultdict
from typing import NamedTuple

from eunoe.errors import Invalid
from eunoe.memories import export_format, kinds, write
from eunoe.text import intake
from eunoe.transfer.importers import markdown_notes
from eunoe.transfer.importers.fields import Fields
from eunoe.transfer.importers.jsonl import Records
from eunoe.transfer.importers.source import Source, SourceRow


class _Entity(NamedTuple):
    where: str
    name: str
    type: str
    observations: list[str]
    labels: object  # Eunoe's own, on an entity that it exported


def is_graph(fields: Fields) -> bool:
    return fields.has("entityType") or fields.has("relationType")


def read(source: Source, records: Records) -> None:
    entities, relations = list[_Entity](), list[Fields]()
    for where, record in records:
        with source.reading(where):
            fields = Fields(where, record)
            if fields.text("from") and fields.text("to"):
                relations.append(fields)
            elif name := fields.text("name"):
                about = fields.text("entityType"), fields.texts("observations"), fields.raw(export_format.MARK)
                entities.append(_Entity(where, name, *about))
            else:
                raise Invalid('It is neither an entity with a "name" nor a relation with a "from" and a "to".')
            source.note_unread(fields, known="type relationType")
    sentences = _sentences(source, relations, {entity.name for entity in entities if entity.observations})
    for entity in entities:
        if not entity.observations:
            source.left_out.add("The entity has no observation.", f"{entity.where} ({entity.name})")
        for observation in entity.observations:
            with source.reading(entity.where):
                source.add(_row(source, entity, observation, sentences.pop(entity.name, [])))


def _sentences(source: Source, relations: list[Fields], described: set[str]) -> dict[str, list[str]]:
    """Return relations as sentences, by an end that is in `described`. Any other is added to the source as a memory."""
    sentences = defaultdict[str, list[str]](list)
    for fields in relations:
        with source.reading(fields.where):
            start, verb, end = fields.text("from"), fields.text("relationType") or "relates to", fields.text("to")
            sentence = f"{start} {verb.replace('_', ' ')} {end}"
            if start in described or end in described:
                sentences[start if start in described else end].append(sentence)
            else:
                source.add(SourceRow(fields.where, "", sentence, everywhere=True))
    return sentences


def _row(source: Source, entity: _Entity, observation: str, sentences: list[str]) -> SourceRow:
    type = kinds.lookup_type(entity.type)
    row = SourceRow(entity.where, entity.name, observation, type=type, everywhere=True)
    if isinstance(entity.labels, dict) and observation is entity.observations[0]:
        title = re.sub(r" \(#\d+\)'*$", "", entity.name)
        return markdown_notes.with_labels(source, Fields(entity.where, entity.labels), row)._replace(title=title)
    subject = f"{entity.name} ({entity.type})" if entity.type and not type else entity.name
    key = f"entity {entity.name}\n{observation}"
    return row._replace(
        title=f"{subject}: {write.title_for(observation)}",
        content="\n".join([observation, "", *(f"- {sentence}" for sentence in sentences)]),
        key=intake.redact_and_truncate(key),
        unredacted_key=intake.normalize(key),
    )
