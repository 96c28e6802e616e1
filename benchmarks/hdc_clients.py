"""One hdc client in a process of its own, for `hdc.py`: `python hdc_clients.py NAME HOST PORT SERIAL`.

Each line of input is an operation and its arguments as a JSON list. The answer is the milliseconds that it took.
The peers' Python may be an older one without hmbridge, so only `_ours` imports from it.
"""

import faulthandler
import json
import logging
import os
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

HOST_PORT, DEVICE_PORT = 19321, 9000
OURS = "hdc_wrappers"
LONGEST_CALL_S = 600


@dataclass(frozen=True)
class Client:
    targets: Callable[[], object]
    shell: Callable[[str], object]
    describe: Callable[[list[str]], object]  # given the commands that tell the facts
    push: Callable[[str, str], object]
    pull: Callable[[str, str], object]
    forward: Callable[[], object]  # adds a rule and removes it
    install: Callable[[str], object]


def _ours(host: str, port: int, serial: str) -> Client:
    from hdc_wrappers import Hdc

    phone = Hdc(host, port, start_server=False).device(serial)

    def forward() -> None:
        with phone.forward(DEVICE_PORT):
            pass

    def shell(command: str) -> object:
        return phone.shell(command).check().text

    return Client(phone.hdc.targets, shell, lambda _: phone.describe(), phone.push, phone.pull, forward, phone.install)


def _hdctool(host: str, port: int, serial: str) -> Client:
    from hdctool.client import Client as Hdctool

    client = Hdctool(host, port)
    target = client.get_target(serial)
    rule = f"tcp:{HOST_PORT}", f"tcp:{DEVICE_PORT}"

    def shell(command: str) -> object:
        return target.shell(command).read_all()

    def forward() -> None:
        target.forward(*rule)
        target.remove_forward(*rule)

    return Client(
        client.list_targets, shell, _one_by_one(shell), target.send_file, target.recv_file, forward, target.install
    )


def _hdc_rs(host: str, port: int, serial: str) -> Client:
    from hdc_rs_py import HdcClient

    address = f"{host}:{port}"
    client = HdcClient(address)

    def connected() -> Any:  # a command uses up its connection
        client.connect_device(serial)
        return client

    def shell(command: str) -> object:
        return connected().shell(command)

    def forward() -> None:
        connected().fport(f"tcp:{HOST_PORT}", f"tcp:{DEVICE_PORT}")
        connected().fport_remove(f"tcp:{HOST_PORT} tcp:{DEVICE_PORT}")

    return Client(
        lambda: HdcClient(address).list_targets(),
        shell,
        _one_by_one(shell),
        lambda local, remote: connected().file_send(local, remote),
        lambda remote, local: connected().file_recv(remote, local),
        forward,
        lambda package: connected().install([package]),
    )


def _hmdriver2(host: str, port: int, serial: str) -> Client:
    from hmdriver2 import hdc

    logging.getLogger("hmdriver2").setLevel(logging.ERROR)
    wrapper = hdc.HdcWrapper(serial)
    return Client(
        hdc.list_devices,
        wrapper.shell,
        _one_by_one(wrapper.shell),
        wrapper.send_file,
        wrapper.recv_file,
        lambda: wrapper.rm_forward(wrapper.forward_port(DEVICE_PORT), DEVICE_PORT),
        wrapper.install,
    )


def _one_by_one(shell: Callable[[str], object]) -> Callable[[list[str]], object]:
    return lambda queries: [shell(query) for query in queries]


CLIENTS = {OURS: _ours, "hdctool": _hdctool, "hdc-rs-py": _hdc_rs, "hmdriver2": _hmdriver2}


def serve(name: str, host: str, port: str, serial: str) -> None:
    answers, sys.stdout = sys.stdout, sys.stderr  # a peer may print
    os.environ["OHOS_HDC_SERVER_PORT"] = port  # for the peers that run the hdc program
    client = CLIENTS[name](host, int(port), serial)
    for line in sys.stdin:
        operation, *arguments = json.loads(line)
        call = getattr(client, operation)
        faulthandler.dump_traceback_later(LONGEST_CALL_S, exit=True)  # the peers have no deadline of their own
        started = time.perf_counter()
        call(*arguments)
        print((time.perf_counter() - started) * 1000, file=answers, flush=True)
        faulthandler.cancel_dump_traceback_later()


if __name__ == "__main__":
    serve(*sys.argv[1:])
