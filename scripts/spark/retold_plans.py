"""The order of each job's steps, and which messages each step gets. The steps themselves are the module's."""

from typing import Protocol, TypeVar

Mail = TypeVar("Mail")


class Cluster(Protocol[Mail]):
    def contents(self) -> Mail:
        """A message to every piece of the collection, with its bytes."""

    def step(self, name: str, *mails: Mail) -> Mail:
        """Runs a step at every address that has a message, and gives the messages that it sends."""

    def only(self, mail: Mail, *kinds: str) -> Mail: ...

    def keep(self, mail: Mail) -> Mail:
        """For messages that are used more than once."""

    def is_empty(self, mail: Mail) -> bool: ...


def candidates(cluster: Cluster[Mail], read: Mail) -> tuple[Mail, Mail]:
    """For each piece, its own sets and those that may match them."""
    frequencies = cluster.step("count", cluster.only(read, "counts"))
    ranked = cluster.keep(cluster.step("rank", cluster.only(read, "sets"), frequencies))
    shared = cluster.only(ranked, "shared")
    return shared, cluster.step("offer", shared, cluster.step("meet", cluster.only(ranked, "prefixes")))


def pairs(cluster: Cluster[Mail], read: Mail) -> Mail:
    return cluster.step("pairs", *candidates(cluster, read))


def dedup(cluster: Cluster[Mail], read: Mail) -> Mail:
    mail = cluster.step("link", *candidates(cluster, read))
    while True:
        # One round seldom is enough, and asking costs as much as another.
        mail = cluster.keep(cluster.step("settle", cluster.step("settle", mail)))
        if cluster.is_empty(cluster.only(mail, "questions", "answers")):
            return cluster.step("write", cluster.contents(), mail)


def spans(cluster: Cluster[Mail], read: Mail) -> Mail:
    return cluster.step("write", cluster.contents(), cluster.step("count", cluster.only(read, "counts")))


def decontaminate(cluster: Cluster[Mail], read: Mail) -> Mail:
    return cluster.step("write", cluster.contents())
