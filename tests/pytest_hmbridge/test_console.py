"""A board's serial console through a whole run, over a socket:// URL."""

import re
import socketserver
import threading

from tests.rig import Rig

PANIC = b"[ 91.4] Kernel panic - not syncing: Fatal exception\r\n"


def serve_console(rig):
    """A shell that knows a few lines. A panic takes hdc's daemon with it, until that is started again."""
    phone = rig.phones[0]
    outputs = {"echo ready": "ready", "pidof hdcd": "455"}

    class Board(socketserver.StreamRequestHandler):
        def handle(self):
            for line in (raw.decode().strip() for raw in self.rfile):
                if line == "version":
                    self.wfile.write("版本 7.0\r\n".encode())
                elif line == "panic":
                    phone.unplug()
                    self.wfile.write(PANIC)
                elif line == "service_control stop hdcd":
                    outputs["pidof hdcd"] = ""
                elif line == "service_control start hdcd":
                    outputs["pidof hdcd"] = "812"
                    phone.plug()
                elif asked := re.fullmatch(r"echo (\w+)=\$\((.*)\)=", line):
                    self.wfile.write(f"{asked[1]}={outputs[asked[2]]}=\r\n".encode())

    server = rig.enter_context(socketserver.TCPServer(("127.0.0.1", 0), Board))
    threading.Thread(target=server.handle_request, daemon=True).start()
    return f"socket://127.0.0.1:{server.server_address[1]}"


def test_it_is_logged_lent_to_tests_watched_for_panics_and_used_to_recover(tmp_path):
    with Rig(tmp_path) as rig:
        rig.configure(lab={"consoles": {"VIRTUAL01": serve_console(rig)}})
        outcome = rig.pytest(
            r"""
            def test_talks(hm_console):
                hm_console.send("version")
                assert hm_console.expect(r"版本 (\S+)\s")[1] == "7.0"

            def test_panics(agent, hm_console):
                agent.say("hello")
                hm_console.send("panic")
                hm_console.expect(r"Fatal exception\s")

            def test_after(agent):
                agent.say("hello")
            """
        )
    assert outcome.outcomes == {"test_talks": "passed", "test_panics": "lab-fault", "test_after": "passed"}
    panicked = outcome.tests["test_panics"]
    assert "the kernel panicked" in panicked["message"]
    assert "not syncing" in (outcome.folder / panicked["evidence"]["kernel panic"]).read_text("utf-8")
    assert "Recovered by restarting hdc's daemon from the console." in outcome.notes
    (log,) = (outcome.folder / "consoles").iterdir()
    assert log.read_bytes().startswith("版本 7.0\r\n".encode() + PANIC)
