#!/usr/bin/env python3
"""Time Crowfoot and DBHub side by side over stdio, on one PostgreSQL database.

usage: dbhub.py crowfoot 'npx @bytebase/dbhub' postgres://user@localhost/gitlab

The database is first imported into a scratch data folder. Every run starts both servers cold: Crowfoot's
headless owner has exited by then. Exits 1 if Crowfoot misses a target.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from typing import Any

Json = dict[str, Any]
Call = tuple[str, Json]
Figures = dict[str, float]

SPEED_TARGET = 5
BYTES_TARGET = 4
IDLE_SECONDS = 1
CURSOR = re.compile(r'"cursor": "([^"]+)"\]$')


def crowfoot_calls(table: str) -> dict[str, Call]:
    diagram = {"diagram": "bench"}
    return {
        "one table": ("get_schema", diagram | {"tables": [table]}),
        "search": ("search_schema", diagram | {"query": table, "only": "tables", "limit": 100}),
        "table names": ("get_schema", diagram | {"detail": "names"}),
        "all tables": ("get_schema", diagram),
    }


def dbhub_calls(table: str) -> dict[str, Call]:
    tables = {"object_type": "table"}
    return {
        "one table": ("search_objects", tables | {"pattern": table, "schema": "public", "detail_level": "full"}),
        "search": ("search_objects", tables | {"pattern": f"%{table}%", "detail_level": "summary", "limit": 100}),
        "table names": ("search_objects", tables | {"detail_level": "names", "limit": 1000}),
        "all tables": ("search_objects", tables | {"detail_level": "full", "limit": 1000}),
    }


class Session:
    def __init__(self, server: subprocess.Popen[bytes]) -> None:
        self.server, self.number = server, 0
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}
        self.request("initialize", hello)
        self.send({"method": "notifications/initialized"})

    def send(self, message: Json) -> None:
        assert self.server.stdin
        self.server.stdin.write(json.dumps({"jsonrpc": "2.0"} | message).encode() + b"\n")
        self.server.stdin.flush()

    def request(self, method: str, params: Json) -> tuple[Json, int]:
        """Gives the result, and its bytes on the wire."""
        assert self.server.stdout
        self.number += 1
        self.send({"id": self.number, "method": method, "params": params})
        for line in self.server.stdout:
            if (message := json.loads(line)).get("id") == self.number:
                return message["result"], len(line)
        sys.exit(f"{self.server.args!r} ended without answering {method}")

    def read(self, call: Call) -> int:
        """Gives the bytes of all pages."""
        name, arguments = call
        total, page = 0, arguments
        while True:
            result, size = self.request("tools/call", {"name": name, "arguments": page})
            text = result["content"][0]["text"]
            if result.get("isError"):
                sys.exit(f"{name} failed: {text}")
            total += size
            if not (cursor := CURSOR.search(text[-200:])):
                return total
            page = arguments | {"cursor": cursor[1]}


def median_ms(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return statistics.median(times) * 1000


def measure(command: list[str], calls: dict[str, Call], repeats: int) -> Figures:
    started = time.perf_counter()
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        session = Session(server)
        session.read(calls["one table"])
        figures = {"first answer, ms": (time.perf_counter() - started) * 1000}
        for label, call in calls.items():
            sizes: list[int] = []
            times = 1 if label == "all tables" else repeats
            figures[f"{label}, ms"] = median_ms(lambda: sizes.append(session.read(call)), times)
            figures[f"{label}, KB"] = sizes[0] / 1000
        server.terminate()
    return figures


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("crowfoot", help="the command that runs Crowfoot")
    parser.add_argument("dbhub", help="the command that runs DBHub")
    parser.add_argument("url", help="a PostgreSQL database")
    parser.add_argument("--table", default="projects", help="a table of the public schema")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--repeats", type=int, default=21, help="of each small read in a run")
    options = parser.parse_args()
    crowfoot = shlex.split(options.crowfoot)
    dbhub = [*shlex.split(options.dbhub), "--transport", "stdio", "--dsn", options.url]
    ours: list[Figures] = []
    theirs: list[Figures] = []
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(CROWFOOT_HOME=home, CROWFOOT_KEYCHAIN="off", CROWFOOT_IDLE_SECONDS=str(IDLE_SECONDS))
        subprocess.run([*crowfoot, "import", options.url, "--name", "bench"], check=True)
        for _ in range(options.runs):
            time.sleep(3 * IDLE_SECONDS)
            ours.append(measure([*crowfoot, "mcp"], crowfoot_calls(options.table), options.repeats))
            theirs.append(measure(dbhub, dbhub_calls(options.table), options.repeats))

    passed = True
    print(f"{f'medians of {options.runs} runs':20}{'Crowfoot':>10}{'DBHub':>10}{'ratio':>8}{'target':>8}")
    for figure in ours[0]:
        mine, peer = (statistics.median(run[figure] for run in runs) for runs in (ours, theirs))
        target = SPEED_TARGET if figure.endswith("ms") else BYTES_TARGET if figure == "all tables, KB" else 0
        print(f"{figure:20}{mine:10.1f}{peer:10.1f}{peer / mine:8.1f}{target or '':8}")
        passed &= peer / mine >= target
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
