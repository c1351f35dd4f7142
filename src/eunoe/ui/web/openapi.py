"""The OpenAPI document, generated from the tool table and from the records that the API returns."""

from typing import Any

import msgspec

from eunoe.text import intake
from eunoe.tools.table import Tool
from eunoe.ui.web import api
from eunoe.version import VERSION


class Health(msgspec.Struct):
    """Whether the server is up, and its version."""

    status: str
    version: str


class Tools(msgspec.Struct):
    """The tools that the server offers."""

    tools: list[api.Described]


class Cause(msgspec.Struct):
    """What went wrong: a code for programs, and a message for people."""

    code: str
    message: str


class Error(msgspec.Struct):
    """The body of every response that is an error."""

    error: Cause


_SCHEMAS = "#/components/schemas/{name}"
_ERRORS = {
    400: "The request was refused, and nothing changed.",
    401: "The token is missing or wrong.",
    403: "The Host or the Origin is foreign.",
    404: "There is no such tool, memory, pair, project or session.",
    408: "The body came too slowly.",
    413: "The body is too large.",
    500: "Eunoe failed.",
    503: "The store or the server is busy (see Retry-After), or the store cannot be used.",
}


def document(tools: list[Tool]) -> dict[str, Any]:
    paths = {
        "/health": {"get": _operation("health", "Whether the server is up.", Health) | {"security": []}},
        "/tools": {"get": _operation("tools", "The tools that are served.", Tools)},
    }
    session = {
        "name": api.SESSION_HEADER,
        "in": "header",
        "description": "The session that the call belongs to, as started by mem_session_start.",
        "schema": {"type": "string", "maxLength": intake.MAX_NAME},
    }
    for tool in map(api.describe, tools):
        body = {"required": "required" in tool.input_schema} | _json(tool.input_schema)
        details = {"tags": [tool.profile], "parameters": [session], "requestBody": body}
        paths[f"/tools/{tool.name}"] = {"post": _operation(tool.name, tool.description, api.Answer) | details}
    return {
        "openapi": "3.1.0",
        "info": {"title": "Eunoe", "version": VERSION, "summary": "The memory a coding agent keeps between sessions."},
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer", "description": "In EUNOE_HOME/token."}},
            "schemas": msgspec.json.schema_components([Health, Tools, api.Answer, Error], ref_template=_SCHEMAS)[1],
            "responses": {str(status): _response(meaning, Error) for status, meaning in _ERRORS.items()},
        },
    }


def _operation(name: str, summary: str, answer: type) -> dict[str, Any]:
    errors = {str(status): {"$ref": f"#/components/responses/{status}"} for status in _ERRORS}
    return {"operationId": name, "summary": summary, "responses": {"200": _response("Done.", answer)} | errors}


def _response(meaning: str, record: type) -> dict[str, Any]:
    return {"description": meaning} | _json({"$ref": _SCHEMAS.format(name=record.__name__)})


def _json(schema: dict[str, Any]) -> dict[str, Any]:
    return {"content": {"application/json": {"schema": schema}}}
