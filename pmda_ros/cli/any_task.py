"""A task of either kind, for the commands that take both."""

from collections.abc import Mapping
from typing import Any

from pmda_ros.document import Document
from pmda_ros.packing.task import PackingTask, is_packing
from pmda_ros.tasks.shipped import find_task
from pmda_ros.tasks.task import Task


def load_any_task(task: str, overrides: Mapping[str, Any] | None = None) -> Task | PackingTask:
    document = Document(find_task(task), overrides)
    return PackingTask(document) if is_packing(document) else Task(document)
