"""Uploaded patients, held in memory so that no ward's list is left on the disk. One process serves a data folder."""

import re
import threading
import time
import uuid
from functools import cache
from queue import SimpleQueue
from typing import Any

from django.core.cache.backends.locmem import LocMemCache
from django.db.models.signals import post_delete
from django.dispatch import receiver

from riskglass.web.accounts.models import User
from riskglass.web.bedside.patients import Patients
from riskglass.web.studies.models import SavedModel

MINUTES = 60
MOST_FOR_A_MODEL = 30


def hold(patients: Patients, user: User, saved: SavedModel) -> str:
    """The key that `held` takes. Each upload has its own, so that two tabs never mix their patients."""
    key, uploads = uuid.uuid4().hex, _uploads(saved)
    uploads.set(f"{user.pk}/{key}", patients)
    _expiries().put((time.monotonic() + 60 * MINUTES, uploads, f"{user.pk}/{key}"))
    return key


def held(key: str, user: User, saved: SavedModel) -> Patients | None:
    return _uploads(saved).get(f"{user.pk}/{key}") if re.fullmatch("[0-9a-f]{32}", key) else None


@receiver(post_delete, sender=SavedModel)
def _forget(instance: SavedModel, **_: Any) -> None:
    _uploads(instance).clear()


@cache
def _expiries() -> SimpleQueue[tuple[float, LocMemCache, str]]:
    """Uploads to delete, from the oldest. By itself, a cache drops an expired one only when it is asked for."""
    queue = SimpleQueue[tuple[float, LocMemCache, str]]()

    def delete_when_due() -> None:
        while True:
            due, uploads, key = queue.get()
            time.sleep(max(0, due - time.monotonic()))
            uploads.delete(key)

    threading.Thread(target=delete_when_due, daemon=True).start()
    return queue


def _uploads(saved: SavedModel) -> LocMemCache:
    """Caches of one name share their contents. A full one drops the upload that was used longest ago."""
    room = {"MAX_ENTRIES": MOST_FOR_A_MODEL, "CULL_FREQUENCY": MOST_FOR_A_MODEL}
    return LocMemCache(f"bedside-{saved.pk}", {"TIMEOUT": 60 * MINUTES, "OPTIONS": room})
