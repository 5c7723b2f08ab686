"""The API under load while a study is being fitted, and the bedside page alone, on a real server.

    python benchmarks/web_load.py [--clients 20] [--seconds 20] [--rows 1000] [--variables 30] [--refits 200]

The goals: no error and a 95th percentile under 250 ms for the API, and under 0.5 s for a page with a result and its
four charts. The patients are simulated. The model is the default study's, and the clients share the server's
computer. Each sends one patient, waits for the answer and sends the next. With RISKGLASS_DATABASE_URL set to an
empty database, it measures PostgreSQL.
"""

import argparse
import http.client
import json
import re
import secrets
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
import pandas as pd

import riskglass as rg
from riskglass.data.simulated import marked
from riskglass.web.launching import set_up

N_PAGES = 20
READING_SECONDS = 5  # between a start and the first result: signing in and typing take longer than this


def simulated(rows: int, n_variables: int) -> pd.DataFrame:
    """A fifth of the variables are categories, and a third of the others have gaps."""
    rng = np.random.default_rng(0)
    numbers = rng.normal(50, 10, (rows, n_variables - n_variables // 5)).round(1)
    ill = numbers[:, :5].sum(axis=1) + rng.normal(0, 20, rows) > 260
    numbers[:, ::3][rng.random(numbers[:, ::3].shape) < 0.1] = np.nan
    categories = rng.choice(["north", "south", "west"], (rows, n_variables // 5))
    parts = [pd.DataFrame(numbers).add_prefix("measure_"), pd.DataFrame(categories).add_prefix("group_")]
    return pd.concat(parts, axis=1).assign(ill=ill.astype(int))


@contextmanager
def serving(folder: str) -> Iterator[int]:
    command = [sys.executable, "-m", "riskglass", "serve", "--port", "0", "--data-dir", folder]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert process.stderr
            port = next(found[1] for line in process.stderr if (found := re.search(r"running at .*?:(\d+)/", line)))
            yield int(port)
        finally:
            process.terminate()
            print(process.communicate()[1], end="", file=sys.stderr)


def wait_for(run, is_ready: Callable[[], bool]) -> None:
    while not is_ready():
        if not run.is_active:
            raise SystemExit(f"The run is {run.state}: {run.message}")
        time.sleep(0.2)
        run.refresh_from_db()


def timed(connection: http.client.HTTPConnection, path: str, body: bytes, headers: dict, mark: bytes) -> float:
    """Seconds until the whole answer is read, or NaN unless it is a success that holds `mark`."""
    start = time.perf_counter()
    try:
        connection.request("POST", path, body, headers)
        response = connection.getresponse()
        is_right = mark in response.read() and response.status == 200
    except (OSError, http.client.HTTPException):
        connection.close()
        is_right = False
    return time.perf_counter() - start if is_right else np.nan


def time_pages(port: int, user, saved, patients: list[dict]) -> None:
    from django.conf import settings
    from django.test import Client

    browser, csrf = Client(), secrets.token_hex(16)
    browser.force_login(user, "django.contrib.auth.backends.ModelBackend")
    session = browser.cookies[settings.SESSION_COOKIE_NAME]
    headers = {
        "Cookie": f"{session.key}={session.value}; {settings.CSRF_COOKIE_NAME}={csrf}",
        "X-CSRFToken": csrf,
        "Content-Type": "application/x-www-form-urlencoded",
    }
    connection, variables, times = http.client.HTTPConnection("127.0.0.1", port), saved.load().schema.variables, []
    for patient in patients[: N_PAGES + 1]:
        form = {
            f"v{place}": each.levels.index(value) if each.levels else value
            for place, each in enumerate(variables)
            if (value := patient[each.name]) is not None
        }
        times.append(timed(connection, f"/bedside/{saved.pk}/", urlencode(form).encode(), headers, b'id="what-if"'))
    print(
        f"Bedside page: the first, {READING_SECONDS} s after a start, {times[0]:.3f} s; "
        f"the next {N_PAGES}, median {np.median(times[1:]):.3f} s and longest {np.max(times[1:]):.3f} s"
    )


def load_api(port: int, token: str, saved, patients: list[dict], n_clients: int, seconds: float) -> int:
    """Returns how many requests succeeded."""
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    bodies = [json.dumps({"patients": [patient]}).encode() for patient in patients]
    path, end = f"/api/v1/models/{saved.pk}/predict", time.perf_counter() + seconds

    def client(number: int) -> list[float]:
        connection, own = http.client.HTTPConnection("127.0.0.1", port, timeout=60), []
        while time.perf_counter() < end:
            own.append(timed(connection, path, bodies[(number + n_clients * len(own)) % len(bodies)], headers, b"risk"))
        return own

    with ThreadPoolExecutor(n_clients) as clients:
        times = 1000 * np.concatenate(list(clients.map(client, range(n_clients))))
    median, p95, p99 = np.nanpercentile(times, [50, 95, 99])
    print(
        f"API, {n_clients} clients during a fit: {len(times):,} requests ({len(times) / seconds:.0f} a second), "
        f"{np.isnan(times).sum()} errors; median {median:.0f} ms, 95th percentile {p95:.0f} ms, 99th {p99:.0f} ms"
    )
    return int(np.isfinite(times).sum())


def measure(folder: str, options: argparse.Namespace) -> None:
    set_up(Path(folder))
    from django.core.files.base import ContentFile

    from riskglass.web.accounts.models import User
    from riskglass.web.api.models import Token
    from riskglass.web.audit.models import Entry
    from riskglass.web.studies.tasks import queue_run
    from riskglass.web.studies.uploads import new_study

    table = simulated(options.rows, options.variables)
    patients = json.loads(table.drop(columns="ill").to_json(orient="records"))
    plan = rg.Plan(data={"outcome": "ill"}, validation={"refits": options.refits})
    with serving(folder):
        user = User.objects.create(username="benchmark", role="researcher", is_administrator=True)
        study = new_study(user, "Simulated", ContentFile(marked(table).to_csv(index=False).encode(), "a.csv"), plan)
        first = queue_run(study, plan)
        wait_for(first, lambda: first.state == "finished")
    saved = first.saved_models.get(method="ebm")
    print(f"{options.rows:,} rows, {len(saved.load().schema.variables)} variables, {options.refits} refits")

    with serving(folder) as port:
        time.sleep(READING_SECONDS)
        time_pages(port, user, saved, patients)
        fit = queue_run(study, rg.Plan(data={"outcome": "ill"}, validation={"repeats": 100, "refits": 1000}))
        wait_for(fit, lambda: fit.done > 0)
        n_answered = load_api(port, Token.issue(user, "load"), saved, patients, options.clients, options.seconds)
        fit.refresh_from_db()
        if fit.state != "running":
            raise SystemExit(f"The fit is {fit.state}, so it did not run throughout. Give more --rows.")
        print(
            f"Audit entries for the {n_answered:,} answers: {Entry.objects.filter(detail__startswith='API').count():,}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    for name, default in {"clients": 20, "seconds": 20, "rows": 1000, "variables": 30, "refits": 200}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        measure(folder, options)


if __name__ == "__main__":
    main()
