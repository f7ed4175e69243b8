"""`tournament deliver`."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from tournament.cli.collect import ClassDirectory, load_class_course
from tournament.cli.options import ConfigFile, ResultsDirectory
from tournament.core.safe_text import escape_unprintable
lazy from tournament.course.git import deliver as delivering
lazy from tournament.course.git.deliver import FeedbackDelivery

Push = Annotated[bool, typer.Option("--push", help="Push feedback to the students' repositories.")]


def deliver(
    class_path: ClassDirectory = Path(),
    out: ResultsDirectory = Path("results"),
    config: ConfigFile = None,
    push: Push = False,
) -> None:
    """Commit the last run's feedback to a branch of its own in each student's repository.

    Without --push, it only shows what it would do. Exit status 1 means that some failed.

    Example: tournament deliver --push
    """
    course = load_class_course(class_path, config)
    deliveries = delivering.deliver_feedback(course, out, push)
    for delivery in sorted(deliveries, key=lambda delivery: delivery.repository.name):
        print(describe_delivery(delivery))
    print(f"Branch {delivering.get_feedback_branch(course)}: {format_status_counts(deliveries)}.")
    if not push:
        print("Nothing was pushed. To push, add --push.")
    if any(delivery.status is delivering.DeliveryStatus.FAILED for delivery in deliveries):
        raise typer.Exit(1)


def describe_delivery(delivery: FeedbackDelivery) -> str:
    parts = (delivery.repository.name, delivery.status, delivery.reason)
    return escape_unprintable(": ".join(filter(None, parts)))


def format_status_counts(deliveries: Sequence[FeedbackDelivery]) -> str:
    counts = Counter(delivery.status for delivery in deliveries)
    return ", ".join(f"{status} {count:,}" for status, count in sorted(counts.items()))
