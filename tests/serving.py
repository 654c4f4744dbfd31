"""A real `bearings serve --http` process on loopback, and real clients of it."""

import http.client
import json
import os
import re
import subprocess
from contextlib import ExitStack, asynccontextmanager, closing

import httpx2
from anyio.from_thread import start_blocking_portal
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from support import BEARINGS, Agent

TOKEN = "open-sesame"


class HttpServer:
    def __init__(self, repo, *arguments, token=TOKEN):
        command = [*BEARINGS, "serve", "--http", "--port=0", *arguments]
        self.process = subprocess.Popen(
            command,
            cwd=repo.path,
            env=os.environ | {"BEARINGS_TOKEN": token},
            stderr=subprocess.PIPE,
            encoding="utf-8",
        )
        self.greeting = self.process.stderr.readline()
        self.address = re.search(r"http://(\S+)/mcp", self.greeting)[1]
        self.token = token or self.process.stderr.readline().split()[-1]
        self._agents = ExitStack()

    def agent(self, **options):
        return self._agents.enter_context(closing(_HttpAgent(self, **options)))

    def request(self, method="POST", path="/mcp", **headers):
        """The status, headers and body of the answer to a handshake. A header given as None is left out."""
        client = {"name": "test", "version": "1"}
        params = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params})
        usual = {
            "Authorization": f"Bearer {self.token}",
            "Accept": "application/json, text/event-stream",
            "Content_Type": "application/json",
        }
        sent = {name.replace("_", "-"): value for name, value in (usual | headers).items() if value}
        with closing(http.client.HTTPConnection(self.address, timeout=60)) as connection:
            connection.request(method, path, body if method == "POST" else None, sent)
            response = connection.getresponse()
            return response.status, response.headers, response.read().decode()

    def close(self):
        """Stop it, and give the rest of what it logged."""
        try:
            self._agents.close()
        finally:
            self.process.terminate()
            rest = "" if self.process.stderr.closed else self.process.communicate()[1]
        return rest


class _HttpAgent(Agent):
    def __init__(self, server, **options):
        @asynccontextmanager
        async def connected():
            headers, url = {"Authorization": f"Bearer {server.token}"}, f"http://{server.address}/mcp"
            async with (
                httpx2.AsyncClient(headers=headers, timeout=60, trust_env=False) as web,
                Client(streamable_http_client(url, http_client=web), **options) as client,
            ):
                yield client

        self._stack = ExitStack()
        self.portal = self._stack.enter_context(start_blocking_portal())
        self.client = self._stack.enter_context(self.portal.wrap_async_context_manager(connected()))
