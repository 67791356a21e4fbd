"""Time `POST /decide` over loopback: python -m affray.experiments.bench.serving [REQUESTS]

It needs Linux, and the extra `serve`. Each answer is checked against a fresh `decide`.
"""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import parse_qs, urlsplit

import numpy as np

from affray.experiments.common.setting import Setting
from affray.experiments.decide import decide
from affray.scenarios.snapshot import Snapshot

CLIENTS, _WARM_UP = 16, 200
type Question = tuple[bytes, Any]  # a body, and the right answer


class Service(NamedTuple):
    address: str
    pid: int

    def connect(self) -> HTTPConnection:
        return HTTPConnection(urlsplit(self.address).netloc)

    def ask(self, line: HTTPConnection, method: str, path: str, body: bytes = b"") -> Any:
        (token,) = parse_qs(urlsplit(self.address).query)["token"]
        line.request(method, path, body, {"Authorization": f"Bearer {token}"})
        return json.load(line.getresponse())

    def spent(self) -> tuple[float, float]:
        """Its seconds of CPU, and its resident megabytes."""
        stat = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()
        seconds = (int(stat[11]) + int(stat[12])) / os.sysconf("SC_CLK_TCK")
        return seconds, int(stat[21]) * os.sysconf("SC_PAGE_SIZE") / 1e6


@contextmanager
def started(*arguments: str) -> Iterator[Service]:
    command = [sys.executable, "-m", "affray", "serve", "--port", "0", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield Service(process.stdout.readline().strip(), process.pid)  # type: ignore[union-attr]
        finally:
            process.terminate()


def questions(count: int) -> list[Question]:
    """Each decision of some fights, as whole snapshots that hold their scenario."""
    setting, found = Setting("skirmish"), list[Question]()
    match = setting.example(0)
    for seed in range(count):
        while match.over or not match.asked(1):
            match.reset() if match.over else match.step()
        snapshot = Snapshot.of(match.arena, match.fight)
        asked: dict[str, Any] = {"side": "foes", "policy": "champion", "seed": seed}
        body = json.dumps({"snapshot": json.loads(snapshot.text()), **asked})
        found.append((body.encode(), decide(snapshot, **asked).as_dict()))
        match.step()
    return found


def _client(service: Service, asked: list[Question], first: int, count: int) -> np.ndarray:
    """For each request: its milliseconds, and whether its answer was wrong."""
    rows = np.zeros((count, 2))
    with closing(service.connect()) as line:
        for n in range(count):
            body, right = asked[(first + n) % len(asked)]
            start = time.perf_counter()
            answer = service.ask(line, "POST", "/decide", body)
            rows[n] = 1000 * (time.perf_counter() - start), answer != right
    return rows


def _report(title: str, service: Service, asked: list[Question], count: int, clients: int) -> None:
    (cpu, memory), start = service.spent(), time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        runs = pool.map(lambda k: _client(service, asked, 13 * k, count // clients), range(clients))
        times, wrong = np.concatenate(list(runs)).T
    rate, (cpu_after, memory_after) = len(times) / (time.perf_counter() - start), service.spent()
    print(
        f"{title}: {len(times):,} requests, {wrong.sum():.0f} wrong, {rate:.0f} a second; median"
        f" {np.median(times):.2f} ms, 99th percentile {np.percentile(times, 99):.2f} ms, server CPU"
        f" {1000 * (cpu_after - cpu) / len(times):.2f} ms; {memory:.0f} to {memory_after:.0f} MB",
        flush=True,
    )


def main(requests: int = 100_000) -> None:
    some = max(requests // 20, 10 * CLIENTS)
    asked = questions(_WARM_UP + some)  # so that the first figure is of snapshots never met
    with started() as service, closing(service.connect()) as line:
        _client(service, asked, 0, _WARM_UP)
        _report("One client", service, asked[_WARM_UP:], some, 1)
        _report(f"{CLIENTS} clients", service, asked, some, CLIENTS)
        _report(f"{CLIENTS} clients, for long", service, asked, requests, CLIENTS)
        body = json.dumps({"scenario": "skirmish", "fights": 10**7}).encode()
        job = f"/jobs/{service.ask(line, 'POST', '/jobs/simulate', body)['id']}"
        while not ((now := service.ask(line, "GET", job))["done"] or now["error"]):
            time.sleep(0.1)
        _report("One client, beside a job", service, asked, some, 1)
        print("The job was still", service.ask(line, "GET", job)["state"])


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
