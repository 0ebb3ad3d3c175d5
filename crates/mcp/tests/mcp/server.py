"""An MCP server on stdio for tests. Its argument is its era: `old`, `brittle` (old, and ends at a probe) or `stateless`."""

import json
import os
import sys

ERA = sys.argv[1]
VERSION = "io.modelcontextprotocol/protocolVersion"
CAPABILITIES = {"tools": {"listChanged": True}, "prompts": {}, "resources": {}}
tools = ["echo", "env", "grow", "hang", "die", "files.read", "files_read"]
notification_meta = {}


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def text(value):
    return {"type": "text", "text": value}


def call(name, arguments):
    if name == "die":
        print("out of cheese", file=sys.stderr)
        sys.exit(7)
    if name == "hang":
        return None
    if name == "grow":
        tools.append("createPullRequest")
        send(method="notifications/tools/list_changed", params={"_meta": notification_meta})
    if name == "env":
        return {"content": [], "structuredContent": {"pid": os.getpid(), "cwd": os.getcwd(), **os.environ}}
    return {"content": arguments.get("content") or [text(f"{name} {json.dumps(arguments)}")]}


def answer(method, params, request_id):
    if ERA == "stateless" and params["_meta"][VERSION] != "2026-07-28":
        raise KeyError(VERSION)
    if method == "server/discover" and ERA == "brittle":
        sys.exit(1)
    if method == "server/discover" and ERA == "stateless":
        return {"supportedVersions": ["2026-07-28"], "capabilities": CAPABILITIES}
    if method == "initialize":
        info = {"name": "test", "version": "1"}
        return {"protocolVersion": "2024-11-05", "capabilities": CAPABILITIES, "serverInfo": info}
    if method == "subscriptions/listen":
        notification_meta["io.modelcontextprotocol/subscriptionId"] = request_id
        return send(method="notifications/subscriptions/acknowledged", params={**params, "_meta": notification_meta})
    if method == "tools/list":
        page = int(params.get("cursor", 0))
        more = {"nextCursor": str(page + 3)} if tools[page + 3 :] else {}
        return {"tools": [{"name": name, "inputSchema": {"type": "object"}} for name in tools[page : page + 3]], **more}
    if method == "tools/call":
        return call(params["name"], params["arguments"])
    if method == "resources/list":
        return {"resources": [{"uri": "notes://today", "name": "Diary"}]}
    if method == "resources/read":
        return {"contents": [{"uri": params["uri"], "text": "rain"}]}
    if method == "prompts/list":
        return {"prompts": [{"name": "fix issue", "arguments": [{"name": "id", "required": True}, {"name": "how"}]}]}
    if method == "prompts/get":
        return {"messages": [{"role": "user", "content": text(json.dumps(params["arguments"], sort_keys=True))}]}
    raise KeyError(method)


print("A banner, which does not belong on standard output.", flush=True)
print("log " * 50_000, file=sys.stderr, flush=True)
for line in sys.stdin:
    request = json.loads(line)
    if request["method"] == "notifications/cancelled":
        open("cancelled", "w").close()
    if "id" not in request:
        continue
    try:
        result = answer(request["method"], request.get("params", {}), request["id"])
    except KeyError:
        send(id=request["id"], error={"code": -32601, "message": "Method not found"})
        continue
    if result is not None:
        modern = {"resultType": "complete", "ttlMs": 60_000, "cacheScope": "private"} if ERA == "stateless" else {}
        send(id=request["id"], result={**result, **modern})
