"""OpenAI's sign-in and its plan's Responses API, on loopback. As a script, it is `eunoe` with requests sent there."""

import base64
import hashlib
import json
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import httpx2


def reroute(port, patch=setattr):
    """The library's addresses are fixed, so every request is turned to the fake as it leaves."""

    def turned(send):
        def handle(transport, request):
            url = request.url.copy_with(scheme="http", host="127.0.0.1", port=port)
            copy = httpx2.Request(request.method, url, headers=request.headers, content=request.content)
            return send(transport, copy)

        return handle

    patch(httpx2.HTTPTransport, "handle_request", turned(httpx2.HTTPTransport.handle_request))
    patch(httpx2.AsyncHTTPTransport, "handle_async_request", turned(httpx2.AsyncHTTPTransport.handle_async_request))


def jwt(**claims):
    return "e30." + base64.urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip("=") + ".sig"


class OpenAI(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.scope = "openid offline_access chatgpt.tokens.use.direct"
        self.answers, self.requests, self.grants, self.revoked = [], [], [], []
        self.issued, self.access, self.refresh = 0, None, None
        self.renewing, self.may_renew = threading.Event(), threading.Event()
        self.may_renew.set()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def consent(self, link):
        """Where the user's browser is sent once they have agreed."""
        self.asked = dict(parse_qsl(urlsplit(link).query))
        back = {"code": "the-code", "state": self.asked["state"], "client_id": "oaiapp_1"}
        return f"{self.asked['redirect_uri']}?{urlencode(back)}"

    def issue(self, lasting=3600):
        self.issued += 1
        self.access, self.refresh = jwt(exp=time.time() + lasting, n=self.issued), f"refresh-{self.issued}"
        return {"access_token": self.access, "refresh_token": self.refresh, "scope": self.scope}

    def token(self, form):
        self.grants.append(form["grant_type"])
        if form["grant_type"] == "authorization_code":
            proof = base64.urlsafe_b64encode(hashlib.sha256(form["code_verifier"].encode()).digest()).decode()
            if (form["code"], proof.rstrip("=")) != ("the-code", self.asked["code_challenge"]):
                return 400, {"error": "invalid_grant"}
            who = {"sub": "ada", "email": "ada@example.com", "nonce": self.asked["nonce"], "exp": time.time() + 600}
            return 200, self.issue() | {"id_token": jwt(iss="https://auth.openai.com", aud="oaiapp_1", **who)}
        if form["refresh_token"] != self.refresh:
            self.access = self.refresh = None  # as a second use does
            return 400, {"error": "refresh_token_reused"}
        issued = self.issue()
        self.renewing.set()
        self.may_renew.wait(60)
        return 200, issued

    def respond(self, bearer, body):
        """A scripted answer is a text, a status with a code, or a code alone for a failure in mid-stream."""
        if bearer != f"Bearer {self.access}":
            return 401, {"error": {"message": "Expired", "code": "token_expired"}}
        self.requests.append(body)
        answer = self.answers.pop(0) if self.answers else "Hello."
        if isinstance(answer, tuple) and answer[0] != 200:
            return answer[0], {"error": {"message": "No", "code": answer[1]}}
        whole = {"id": "r", "object": "response", "created_at": 1, "model": "m", "output": [], "status": "in_progress"}
        events = [{"type": "response.created", "response": whole}]
        if isinstance(answer, tuple):
            failed = whole | {"status": "failed", "error": {"code": answer[1], "message": "Broke"}}
            return 200, [*events, {"type": "response.failed", "response": failed}]
        usage = {"input_tokens": 900, "output_tokens": 100, "total_tokens": 1000}
        delta = {"item_id": "m", "output_index": 0, "content_index": 0, "delta": answer, "logprobs": []}
        done = {"type": "response.completed", "response": whole | {"status": "completed", "usage": usage}}
        return 200, [*events, {"type": "response.output_text.delta", **delta}, done]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        sent = self.rfile.read(int(self.headers["Content-Length"])).decode()
        match self.headers["Host"] + self.path:
            case "auth.openai.com/api/accounts/oauth/token":
                status, answer = self.server.token(dict(parse_qsl(sent)))
            case "auth.openai.com/api/accounts/oauth/revoke":
                self.server.revoked.append(dict(parse_qsl(sent))["token"])
                status, answer = 200, {}
            case "api.openai.com/v1/responses":
                status, answer = self.server.respond(self.headers["Authorization"], json.loads(sent))
            case _:
                status, answer = 404, {}
        is_stream = isinstance(answer, list)
        text = "".join(f"data: {json.dumps(each)}\n\n" for each in answer) if is_stream else json.dumps(answer)
        self.send_response(status)
        self.send_header("Content-Type", "text/event-stream" if is_stream else "application/json")
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


if __name__ == "__main__":
    from eunoe.cli.app import main
    from eunoe.llm import chatgpt_oauth

    reroute(int(sys.argv.pop(1)))
    chatgpt_oauth.USUAL_PORT = 0
    main()
