#!/usr/bin/env python3
"""Time two snapshot servers side by side on a generated laranex-schema document. Linux only.

usage: laranex.py 'crowfoot mcp --snapshot {}' 'laranex-schema-viewer mcp --snapshot {}'

Exits 1 if their answers differ, or if the first server misses a target against the second.
"""

from __future__ import annotations

import argparse
import json
import random
import shlex
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Json = dict[str, Any]
Call = tuple[str, Json]

WORDS = "order invoice line customer address stock price batch route parcel ledger account".split()
DECLARED = {"provenance": ["declared"]}


def nulls(keys: str) -> Json:
    return dict.fromkeys(keys.split())


def table_id(number: int) -> str:
    return json.dumps(["default", None, f"{WORDS[number % len(WORDS)]}_{number}"], separators=(",", ":"))


def table(number: int, parent: int) -> Json:
    own = table_id(number)
    names = ["id", "parent_id", *(f"{WORDS[(number + n) % len(WORDS)]}_{n}" for n in range(12))]
    unset = nulls("autoIncrement timezone typeName collation comment note enum default ormDefault generated")
    part = {"column": "parent_id", **nulls("expression order nulls length collation opclass")}
    index = {"id": f"{own}:index", "name": f"ix_{number}", "parts": [part], "included": []}
    index |= dict.fromkeys(["unique", "expression", "partial"], False) | nulls("backs method predicate")
    key = {"id": f"{own}:key", "name": f"fk_{number}", "columns": ["parent_id"], "foreignColumns": ["id"]}
    key |= {"foreignTable": table_id(parent)} | nulls("onUpdate onDelete deferrable initially")
    return {
        "id": own,
        "name": json.loads(own)[2],
        "owner": {"kind": "application", "package": None},
        "primaryKey": ["id"],
        "columns": [{"name": name, "type": "integer", "nullable": False} | unset | DECLARED for name in names],
        "indexes": [index | DECLARED],
        "foreignKeys": [key | DECLARED],
        "constraints": [],
        **nulls("schema comment note"),
        **DECLARED,
    }


def document(tables: int) -> Json:
    """Each table refers to an earlier one, so the first few are hubs."""
    chance = random.Random(1)
    parents = [int(number * chance.random() ** 3) for number in range(tables)]
    models, relationships, links = [], [], []
    for number, parent in enumerate(parents):
        own, model, relationship = table_id(number), f"model:{number}", f"relationship:{number}"
        ends = {"from": {"table": own, "columns": ["parent_id"]}, "to": {"table": table_id(parent), "columns": ["id"]}}
        models.append({"id": model, "className": f"M{number}", "tables": [own], "primaryKey": ["id"], "source": None})
        relationships.append(
            {"id": relationship, "name": "parent", "model": model, "table": own, "type": "MANYTOONE", "keys": ends}
            | {"relatedModel": f"model:{parent}", "relatedTable": table_id(parent), "cardinality": "many-to-one"}
            | {"collection": False, "readOnly": False, "constraints": []}
            | nulls("inverse through note pivot polymorphic join source")
        )
        link = {"id": f"link:{number}", "foreignKey": f"{own}:key", "relationships": [relationship], "state": "both"}
        links.append(link | ends | {"polymorphic": False, "note": None})
    coverage = {"database": None, "declared": {"complete": True, "schemas": None, "features": {}}}
    connection = {"id": "main", "name": "default", "coverage": coverage} | nulls("driver defaultSchema")
    return (
        {"format": "laranex-schema", "version": "2.0", "source": "declared", "note": None}
        | {"generator": {"name": "benchmark", "orm": None}}
        | {"connections": [connection | {"tables": [table(*pair) for pair in enumerate(parents)]}]}
        | {"models": models, "relationships": relationships, "links": links}
        | dict.fromkeys(["derivedLinks", "diagnostics", "comparisons", "migrations", "inferredAssociations"], [])
    )


def workload(tables: int, rounds: int) -> list[Call]:
    chance = random.Random(2)
    calls: list[Call] = []
    for _ in range(rounds):
        number = chance.randrange(tables)
        calls += [
            ("schema_overview", {"offset": number}),
            ("schema_search", {"query_text": chance.choice(WORDS).upper()}),
            ("schema_get_table", {"table": table_id(number)}),
            ("schema_get_model", {"model": f"model:{number}"}),
            ("schema_get_relationships", {"offset": number, "kind": chance.choice(["orm", "foreign_key"])}),
            ("schema_compare", {}),
        ]
    return calls


@dataclass
class Figures:
    first_answer_s: float
    call_cpu_ms: float
    peak_mib: float
    answers: list[Any]


def request(server: subprocess.Popen[bytes], method: str, params: Json, number: int | None) -> Any:
    assert server.stdin and server.stdout
    message = {"jsonrpc": "2.0", "method": method, "params": params} | ({} if number is None else {"id": number})
    server.stdin.write(json.dumps(message).encode() + b"\n")
    server.stdin.flush()
    return None if number is None else json.loads(server.stdout.readline())["result"]


def cpu_seconds(process: Path) -> float:
    return sum(int(thread.read_text().split()[0]) for thread in process.glob("task/*/schedstat")) / 1e9


def measure(command: str, path: Path, calls: list[Call]) -> Figures:
    words = [word.replace("{}", str(path)) for word in shlex.split(command)]
    started = time.perf_counter()
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}
        request(server, "initialize", hello, 0)
        request(server, "notifications/initialized", {}, None)
        request(server, "tools/call", {"name": "schema_overview", "arguments": {}}, 1)
        first_answer = time.perf_counter() - started
        process = Path(f"/proc/{server.pid}")
        before = cpu_seconds(process)
        answers = [
            request(server, "tools/call", {"name": name, "arguments": arguments}, number)["content"][0]["text"]
            for number, (name, arguments) in enumerate(calls, start=2)
        ]
        per_call = (cpu_seconds(process) - before) / len(calls)
        peak_kib = int((process / "status").read_text().split("VmHWM:")[1].split()[0])
    return Figures(first_answer, per_call * 1000, peak_kib / 1024, [json.loads(answer) for answer in answers])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("ours", help="a server's command; {} becomes the document's path")
    parser.add_argument("peer")
    parser.add_argument("--tables", type=int, default=2000)
    parser.add_argument("--rounds", type=int, default=50, help="calls of each tool")
    options = parser.parse_args()
    calls = workload(options.tables, options.rounds)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "schema.json"
        path.write_text(json.dumps(document(options.tables), indent=2, sort_keys=True) + "\n")
        print(f"{options.tables} tables, {path.stat().st_size / 1e6:.1f} MB, {len(calls)} calls")
        ours, peer = (measure(command, path, calls) for command in (options.ours, options.peer))

    passed = ours.answers == peer.answers
    print("the answers are equal" if passed else "THE ANSWERS DIFFER")
    print(f"{'':16}{'ours':>10}{'peer':>10}{'ratio':>8}{'target':>8}")
    for figure, target in [("first_answer_s", 10), ("call_cpu_ms", 20), ("peak_mib", 2)]:
        mine, theirs = getattr(ours, figure), getattr(peer, figure)
        print(f"{figure:16}{mine:10.3f}{theirs:10.3f}{theirs / mine:8.1f}{target:8}")
        passed &= theirs / mine >= target
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
