"""Port forwards in both directions."""

import secrets
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from hdc_wrappers import replies
from hdc_wrappers.errors import CommandFailed, HdcError, ServerError
from hdc_wrappers.server import SERVER_TIMEOUT, check_port
lazy from hdc_wrappers.device import Device

# hdc will not choose a port itself. These lie below the ones that systems hand to outgoing connections.
_PORTS = range(20000, 32768)
_ATTEMPTS = 20
_ADDED = "Forwardport result:OK"


@dataclass(frozen=True)
class Rule:
    serial: str
    listens: str  # such as "tcp:7001"
    dials: str
    reverse: bool


def parse_rules(reply: str) -> list[Rule]:
    rows = [line.split() for line in reply.splitlines()]
    return [
        Rule(row[0], row[1], row[2], reverse=row[3] == "[Reverse]")
        for row in rows
        if len(row) == 4 and row[3] in ("[Forward]", "[Reverse]")
    ]


@contextmanager
def forward(device: Device, device_port: int) -> Iterator[int]:
    with _held(device, device_port, reverse=False) as port:
        if not (device.hdc.server.is_local and _taken_here(port)):
            _check_reachable(device, port)
        yield port


@contextmanager
def reverse(device: Device, host_port: int) -> Iterator[int]:
    with _held(device, host_port, reverse=True) as port:
        yield port


def remove_forward(device: Device, local_port: int, device_port: int) -> bool:
    return _remove(device, _rule(device, local_port, device_port, reverse=False))


def _rule(device: Device, listens: int, dials: int, reverse: bool) -> Rule:
    return Rule(device.serial, f"tcp:{check_port(listens)}", f"tcp:{check_port(dials)}", reverse)


@contextmanager
def _held(device: Device, dials: int, reverse: bool) -> Iterator[int]:
    for _ in range(_ATTEMPTS):
        port = secrets.choice(_PORTS)
        rule = _rule(device, port, dials, reverse)
        clashed = False
        try:
            clashed = not _add(device, rule)
            if not clashed:
                yield port
                return
        finally:
            # After a clash the same rule may be another program's. A server or phone that is gone took ours with it.
            if not clashed:
                with suppress(HdcError):
                    _remove(device, rule)
    raise CommandFailed(
        f"{device.serial}: hdc could listen on none of {_ATTEMPTS} ports from {_PORTS[0]} to {_PORTS[-1]}. "
        "Check whether a firewall or security tool forbids it."
    )


def _add(device: Device, rule: Rule) -> bool:
    """False if the port is taken."""
    command = f"{'rport' if rule.reverse else 'fport'} {rule.listens} {rule.dials}"
    # Read to the end: "OK" comes before the server has taken the rule over, and hanging up then ends it.
    reply = device.hdc.server.ask(command, device.serial)
    if _ADDED in reply:
        return True
    if "TCP Port listen failed" in reply:
        return False
    raise replies.failure(device.serial, command, reply)


def _remove(device: Device, rule: Rule) -> bool:
    # `fport rm` pays no heed to which phone a rule belongs to.
    server = device.hdc.server
    if rule not in parse_rules(server.ask("fport ls")):
        return False
    command = f"fport rm {rule.listens} {rule.dials}"
    reply = server.ask(command)
    if "ruler success" not in reply and "ruler is not exist" not in reply:
        raise replies.failure(device.serial, command, reply)
    return "ruler success" in reply


def _taken_here(port: int) -> bool:
    """A server behind a tunnel or in a container looks local. This tells without sending the phone a stray caller."""
    with socket.socket() as probe, suppress(OSError):
        probe.bind(("127.0.0.1", port))
        return False
    return True


def _check_reachable(device: Device, port: int) -> None:
    server = device.hdc.server
    try:
        socket.create_connection((server.host, port), SERVER_TIMEOUT).close()
    except OSError as error:
        raise ServerError(
            f"{device.serial}: the forward at {server.host}:{port} cannot be reached ({error}). hdc forwards listen on "
            f"the server's own loopback unless it is started with `hdc -s IP:{server.port} -e IP -m`. Start it so, "
            f"use that address with no tunnel between, and open ports {_PORTS[0]}-{_PORTS[-1]} in its firewall."
        ) from error
