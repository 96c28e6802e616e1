"""A conversation in the terminal as it happens: the agent's words as they stream, and the rest set apart from them."""

import json
from collections.abc import Sequence
from statistics import median

import click

from hmbridge.judge import Judge
from hmbridge.protocol import Event, Exchange, Finding, Frame, Kind, Op, Part, Shape
from hmbridge.protocol.jsontext import string_at
from hmbridge.protocol.parts import text_of
from hmbridge.protocol.reading import read_frame
from hmbridge.text import excerpt, printable
from hmbridge_cli.output import print_finding

_MARGIN = click.style("| ", fg="cyan")  # before each line of the agent's, so that none can pass for ours
_LONGEST_DATA = 300
_MOST_STRAYS = 20  # after one request; an agent that never stops would leave no room to type


def timings_line(exchange: Exchange) -> str:
    """Of several chunk gaps, the median."""
    timings = exchange.timings()
    return ", ".join(f"{metric.replace('_', ' ')} {median(values):.1f} ms" for metric, values in timings.items())


class Transcript:
    def __init__(self, judge: Judge) -> None:
        self.raw = False  # also show each string as it was sent
        self._open: dict[Exchange, int] = {}  # with how many of its findings have been shown
        self._findings: list[Finding] = []
        self._streaming: tuple[Exchange, str] | None = None  # whose text the cursor is in
        self._mid_line = False
        self._strays = 0
        judge.on_event = self._show
        judge.on_finding = self._findings.append  # it comes before the frame that it is about

    def note(self, text: str, color: str | None = None) -> None:
        self._end_text()
        click.secho(printable(text), fg=color, dim=color is None)

    def flush(self) -> None:
        """Show the findings that are waiting."""
        # The rules report one kind only a few times, and a long talk should still see it on every turn.
        for exchange, shown in self._open.items():
            self._findings += exchange.findings[shown:]
            self._open[exchange] = len(exchange.findings)
        for finding in {id(finding): finding for finding in self._findings}.values():
            self._end_text()
            print_finding(finding)
        self._findings.clear()

    def _show(self, event: Event, exchange: Exchange | None) -> None:
        if self.raw and event.kind in (Kind.REQUEST, Kind.FRAME):
            self.note(f"  {'->' if event.kind is Kind.REQUEST else '<-'} {excerpt(event.raw, len(event.raw))}")
        if event.kind is Kind.REQUEST and exchange:
            self._open[exchange] = self._strays = 0
        if event.kind is Kind.FRAME:
            self._show_frame(read_frame(event.raw), exchange)
        elif event.watched:
            self._show_xiaoyi(event, exchange)
        self.flush()
        for ended in [each for each in self._open if each.ended]:
            del self._open[ended]
            self._show_ending(ended)

    def _show_xiaoyi(self, event: Event, exchange: Exchange | None) -> None:
        if event.kind is Kind.REQUEST:
            said = exchange and (exchange.request.prompt or exchange.request.method)
            self.note(f"\nXiaoyi to {event.agent}: {excerpt(said or event.raw, _LONGEST_DATA)}", "green")
        elif event.kind is Kind.CONNECTED:
            self.note(f"Xiaoyi connected to {event.agent}.")
        elif event.kind is Kind.DISCONNECTED and event.seq:
            self.note(f"Xiaoyi left {event.agent}.")

    def _show_frame(self, frame: Frame, exchange: Exchange | None) -> None:
        if exchange is None or exchange not in self._open:
            self._show_stray(frame, "late" if exchange else "unasked")
        elif frame.shape is Shape.UNREADABLE:
            self.note(f"  unreadable: {excerpt(frame.raw, _LONGEST_DATA)}", "yellow")
        elif exchange.request.op not in (Op.CANCEL, Op.GET):
            self._show_content(frame, exchange)

    def _show_stray(self, frame: Frame, how: str) -> None:
        self._strays += 1
        if self._strays <= _MOST_STRAYS:
            words = text_of([*(part for chunk in frame.chunks for part in chunk.parts), *frame.parts])
            self.note(f"  {how}: {frame.label}  {excerpt(words)}".rstrip(), "yellow")
        elif self._strays == _MOST_STRAYS + 1:
            self.note("  More such frames follow. They are checked, but not shown.", "yellow")

    def _show_content(self, frame: Frame, exchange: Exchange) -> None:
        for chunk in frame.chunks:
            if chunk.artifact_id in exchange.by_id:  # a resumed task opens by repeating its earlier ones
                self._show_parts(chunk.parts, (exchange, chunk.artifact_id), append=frame.append)
        if frame.state and frame.state.active:
            when = f"+{ms:.1f} ms " if (ms := exchange.frames[-1].ms) is not None else ""
            self.note(f"  {when}{frame.state.name} {excerpt(text_of(frame.parts), _LONGEST_DATA)}".rstrip())
            self._show_parts([part for part in frame.parts if part.text is None], (exchange, ""))
        elif frame.parts and (frame.shape is not Shape.TASK or exchange.ended):
            self._show_parts(frame.parts, (exchange, ""))

    def _show_parts(self, parts: Sequence[Part], source: tuple[Exchange, str], *, append: bool = False) -> None:
        if not append or source != self._streaming:
            self._end_text()
        for part in parts:
            if part.text:
                self._stream(part.text)
                self._streaming = source
            elif part.file:
                self.note(f"  file: {excerpt(part.filename or part.url or part.media_type or 'unnamed')}")
            elif part.data is not None:
                self._show_data(part.data)

    def _show_data(self, data: object) -> None:
        match data:
            case {"openingTexts": {"openingText": str(text)}}:
                self._stream(text)
            case {"thinking": str(text)}:
                self.note(f"  thinking: {excerpt(text, _LONGEST_DATA)}")
            case {"uiExtensionCard": {"abilityName": str(ability), "payload": str(payload)}}:
                self.note(f"  card {excerpt(ability)}: {excerpt(payload, _LONGEST_DATA)}")
            case {"suggestionCandidates": list(chips)}:
                self.note(f"  chips: {excerpt(' | '.join(string_at(chip, 'text') for chip in chips), _LONGEST_DATA)}")
            case _:
                self.note(f"  data: {excerpt(json.dumps(data, ensure_ascii=False), _LONGEST_DATA)}")

    def _stream(self, text: str) -> None:
        for line in printable(text.replace("\r\n", "\n")).splitlines(keepends=True):
            click.echo(line if self._mid_line else _MARGIN + line, nl=False)
            self._mid_line = not line.endswith("\n")

    def _end_text(self) -> None:
        if self._mid_line:
            click.echo()
        self._mid_line, self._streaming = False, None

    def _show_ending(self, exchange: Exchange) -> None:
        state, timings = exchange.state, timings_line(exchange)
        if exchange.error:
            self.note(f"  error {exchange.error.code}: {excerpt(exchange.error.message, _LONGEST_DATA)}", "red")
        elif exchange.request.op is Op.CANCEL and state:
            self.note(f"  The cancel was answered with {state.name}.")
        elif state and not state.active:
            self.note(f"  {state.name}  {timings}", "cyan")
        elif exchange.request.op is not Op.CLEAR:
            self.note(f"  {state.name if state else 'No state'}, with no ending  {timings}".rstrip(), "yellow")
