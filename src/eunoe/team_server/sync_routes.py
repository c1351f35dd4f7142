"""The routes that devices call to sync. They accept only a bearer token."""

from collections.abc import Callable
from typing import TypeVar

import msgspec
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from eunoe.errors import EunoeError, Invalid
from eunoe.sync.protocol import wire
from eunoe.team_server import auth, projects, record_log
from eunoe.team_server.database import Connection
from eunoe.team_server.service import Service, with_error_status
from eunoe.ui.http import errors

Body = TypeVar("Body")


def routes(service: Service) -> list[Route]:
    """Return the sync routes. Each authenticates the token, decodes the request and answers in one transaction."""

    def route(path: str, shape: type[Body], work: Callable[[Connection, str, Body], object]) -> Route:
        decoder = msgspec.msgpack.Decoder(shape)

        def answer(db: Connection, request: Request, body: bytes) -> bytes:
            scheme, _, token = request.headers.get("authorization", "").partition(" ")
            member = auth.by_token(db, token.strip() if scheme.lower() == "bearer" else "", service.rate)
            try:
                message = decoder.decode(body)
            except (msgspec.DecodeError, UnicodeError, RecursionError):
                raise Invalid("The server cannot read that request. Update Eunoe, here or there.") from None
            return msgspec.msgpack.encode(work(db, member.name, message))

        async def endpoint(request: Request) -> Response:
            body = await request.body()
            try:
                reply = await service.run(lambda db: answer(db, request, body))
            except EunoeError as error:
                return with_error_status(errors.as_json(error), error)
            return Response(reply, media_type=wire.MEDIA_TYPE)

        return Route(path, endpoint, methods=["POST"])

    def pull(db: Connection, user: str, message: wire.ReadRequest) -> wire.PullResponse:
        pulled = record_log.pull(db, user, message.places)
        service.metrics.records.labels("pulled").inc(len(pulled.items))
        return pulled

    def push(db: Connection, user: str, message: wire.PushRequest) -> wire.PushResponse:
        pushed = record_log.push(db, user, message)
        service.metrics.records.labels("pushed").inc(len(message.lines) - len(pushed.refused))
        service.metrics.records.labels("refused").inc(len(pushed.refused))
        return pushed

    return [
        route(wire.HANDSHAKE, wire.ReadRequest, record_log.handshake),
        route(wire.PULL, wire.ReadRequest, pull),
        route(wire.PUSH, wire.PushRequest, push),
        route(wire.RETRACT, wire.RetractRequest, record_log.retract),
        route(wire.INTRODUCE, wire.IntroduceRequest, projects.introduce),
    ]
