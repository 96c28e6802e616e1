"""Running a command in this process, against a rig's phones."""

import io

from click.testing import CliRunner

from hmbridge_cli.main import main


def hmbridge(*arguments, input=""):
    """`input` is text, bytes or a raw stream, and is buffered as a pipe is."""
    data = input.encode() if isinstance(input, str) else input
    pipe = io.BufferedReader(io.BytesIO(data) if isinstance(data, bytes) else data)
    return CliRunner().invoke(main, list(map(str, arguments)), input=pipe, catch_exceptions=False)
