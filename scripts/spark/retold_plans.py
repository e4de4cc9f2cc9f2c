"""The order of each job's steps, and which messages each step gets. The steps themselves are the module's."""

from typing import Protocol, TypeVar

Messages = TypeVar("Messages")


class Cluster(Protocol[Messages]):
    def contents(self) -> Messages:
        """A message to every piece of the collection, with its bytes."""

    def step(self, name: str, *inputs: Messages) -> Messages:
        """Runs a step at every address that has a message, and gives the messages that it sends."""

    def only(self, messages: Messages, *kinds: str) -> Messages: ...

    def keep(self, messages: Messages) -> Messages:
        """For messages that are used more than once."""

    def is_empty(self, messages: Messages) -> bool: ...


def candidates(cluster: Cluster[Messages], read: Messages) -> tuple[Messages, Messages]:
    """For each piece, its own sets and those that may match them."""
    frequencies = cluster.step("count", cluster.only(read, "counts"))
    ranked = cluster.keep(cluster.step("rank", cluster.only(read, "sets"), frequencies))
    shared = cluster.only(ranked, "shared")
    return shared, cluster.step("offer", shared, cluster.step("meet", cluster.only(ranked, "prefixes")))


def pairs(cluster: Cluster[Messages], read: Messages) -> Messages:
    return cluster.step("pairs", *candidates(cluster, read))


def dedup(cluster: Cluster[Messages], read: Messages) -> Messages:
    messages = cluster.step("link", *candidates(cluster, read))
    while True:
        # One round is seldom enough, and testing for the end costs as much as a round, so two run before each test.
        messages = cluster.keep(cluster.step("settle", cluster.step("settle", messages)))
        if cluster.is_empty(cluster.only(messages, "questions", "answers")):
            return cluster.step("write", cluster.contents(), messages)


def spans(cluster: Cluster[Messages], read: Messages) -> Messages:
    return cluster.step("write", cluster.contents(), cluster.step("count", cluster.only(read, "counts")))


def decontaminate(cluster: Cluster[Messages], read: Messages) -> Messages:
    return cluster.step("write", cluster.contents())
