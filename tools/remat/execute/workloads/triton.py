"""Launches a kernel of Triton's."""

from __future__ import annotations

import re

from .host import Host


def launch(host: Host, group: tuple[int, int, int], **arguments: float) -> None:
    """The arguments that are not given are 0."""
    names = re.findall(r"(?m)^; arguments: (.*)", host.ir)[0].split()
    host.launch.group, host.launch.threads = group, (host.launch.most_threads, 1, 1)
    host.launch.set_arguments([arguments.get(name, 0) for name in names])
