"""Servers on the loopback interface, for tests."""

import gzip
import json
import re
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import yaml


@contextmanager
def serve(answer):
    """Yields the address of a server whose `answer(path, body)` gives a status and bytes."""

    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, content = answer(
                self.path, gzip.decompress(body) if self.headers["Content-Encoding"] == "gzip" else body
            )
            with suppress(ConnectionError):  # the client may have given up
                self.send_response(status)
                self.send_header("Content-Length", str(len(content)))
                self.send_header("Content-Type", "application/json")
                self.end_headers()
                self.wfile.write(content)

        do_GET = do_POST = do_PUT = respond

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


class WandbMock:
    """Enough of W&B's server to register a one-parameter grid and hand out its trials."""

    def __init__(self):
        self.address, self.sweep, self.trials = "", "", []
        self.configs, self.history = {}, {}

    def __call__(self, path, body):
        if stream := re.search(r"/([^/]+)/file_stream", path):
            lines = json.loads(body).get("files", {}).get("wandb-history.jsonl", {}).get("content", [])
            for line in lines:
                self.history.setdefault(stream[1], {}).update(json.loads(line))
            return 200, b'{"exitcode": null, "limits": {}}'
        if not path.endswith("/graphql"):
            return 200, b"{}"
        request = json.loads(body)
        operation = re.search(r"(?:query|mutation)\s+(\w+)", request["query"])[1]
        return 200, json.dumps({"data": self.data(operation, request.get("variables") or {})}).encode()

    def data(self, operation, variables):
        project = {"id": "p", "name": "restyle", "entity": {"id": "e", "name": "team"}}
        if operation == "Viewer":
            return {
                "viewer": {
                    "id": "v",
                    "entity": "team",
                    "username": "team",
                    "flags": "{}",
                    "teams": {"edges": []},
                }
            }
        if operation == "UpsertSweep":
            self.sweep = variables["config"]
            [(key, given)] = yaml.safe_load(self.sweep)["parameters"].items()
            self.trials = [(f"trial{n}", {key: {"value": value}}) for n, value in enumerate(given["values"])]
            return {
                "upsertSweep": {"sweep": {"name": "grid", "project": project}, "configValidationWarnings": []}
            }
        if operation == "SweepWithRuns":
            sweep = {
                "id": "s",
                "name": "grid",
                "state": "RUNNING",
                "config": self.sweep,
                "runs": {"edges": []},
            }
            return {"project": {"sweep": sweep}}
        if operation == "CreateAgent":
            return {"createAgent": {"agent": {"id": "agent"}}}
        if operation == "Heartbeat":
            idle = self.trials and json.loads(variables["runState"]) == {}
            name, args = self.trials.pop(0) if idle else (None, None)
            commands = [{"type": "run", "run_id": name, "program": "", "args": args}] if idle else []
            return {"agentHeartbeat": {"agent": {"id": "agent"}, "commands": json.dumps(commands)}}
        if operation == "UpsertBucket":
            name = variables.get("name") or variables["id"]
            config = json.loads(variables.get("config") or "{}")
            self.configs.setdefault(name, {}).update({key: entry["value"] for key, entry in config.items()})
            return {
                "upsertBucket": {
                    "bucket": {"id": name, "name": name, "displayName": name, "project": project}
                }
            }
        if operation == "CreateRunFiles":
            files = [{"name": name, "uploadUrl": f"{self.address}/upload"} for name in variables["files"]]
            return {"createRunFiles": {"runID": variables["run"], "uploadHeaders": [], "files": files}}
        return {}
