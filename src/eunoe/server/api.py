"""The routes that devices call to sync. They accept only a bearer token."""

from collections.abc import Callable
from typing import TypeVar

import msgspec
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from eunoe.errors import EunoeError, Invalid
from eunoe.server import access, log, projects
from eunoe.server.database import Connection
from eunoe.server.metrics import Metrics
from eunoe.server.service import Service, refusing
from eunoe.sync import wire
from eunoe.web import refusals

Body = TypeVar("Body")


def routes(service: Service, metrics: Metrics) -> list[Route]:
    def route(path: str, shape: type[Body], work: Callable[[Connection, str, Body], object]) -> Route:
        decoder = msgspec.msgpack.Decoder(shape)

        def answer(db: Connection, authorization: str, body: bytes) -> bytes:
            scheme, _, token = authorization.partition(" ")
            member = access.by_token(db, token.strip() if scheme.lower() == "bearer" else "", service.rate)
            try:
                message = decoder.decode(body)
            except (msgspec.DecodeError, UnicodeError, RecursionError):
                raise Invalid("The server cannot read that request. Update Eunoe, here or there.") from None
            return msgspec.msgpack.encode(work(db, member.name, message))

        async def endpoint(request: Request) -> Response:
            authorization, body = request.headers.get("authorization", ""), await request.body()
            try:
                reply = await service.run(lambda db: answer(db, authorization, body))
            except EunoeError as error:
                return refusing(refusals.as_json(error), error)
            return Response(reply, media_type=wire.MEDIA_TYPE)

        return Route(path, endpoint, methods=["POST"])

    def pull(db: Connection, user: str, message: wire.Ask) -> wire.Pulled:
        pulled = log.pull(db, user, message.places)
        metrics.records.labels("pulled").inc(len(pulled.items))
        return pulled

    def push(db: Connection, user: str, message: wire.Push) -> wire.Pushed:
        pushed = log.push(db, user, message)
        metrics.records.labels("pushed").inc(len(message.lines) - len(pushed.refused))
        metrics.records.labels("refused").inc(len(pushed.refused))
        return pushed

    return [
        route(wire.STANDING, wire.Ask, lambda db, user, message: log.standing(db, user, message.places)),
        route(wire.PULL, wire.Ask, pull),
        route(wire.PUSH, wire.Push, push),
        route(wire.RETRACT, wire.Retract, lambda db, user, message: log.retract(db, user, message.lines)),
        route(wire.INTRODUCE, wire.Introduction, projects.introduce),
    ]
