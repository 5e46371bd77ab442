"""The errors in an issue, with what differs between two reports of one error taken out."""

import re

_ERROR = re.compile(
    r"\b([A-Z]\w{0,60}(?:Error|Exception|Warning)|panic|panicked at|error(?:\[\w+\])?|ERROR|fatal)"
    r": +(\S.{0,200})"
)
_PARTICULARS = re.compile(r"'[^']*'|\"[^\"]*\"|`[^`]*`|\S*[/\\]\S*|\b0x[0-9a-f]+|\d+")
_LAST_FRAME = re.compile(r", line \d+, in ([\w<>]+)\n(?:[ \t].*\n){0,2}([A-Za-z_][\w.]*):")
_WORDS_KEPT = 8


def fingerprints(text: str) -> set[str]:
    """Name each error by its type and its message's fixed words, and by the function that raised it."""
    found = set()
    for kind, message in _ERROR.findall(text):
        if words := re.findall(r"\w+", _PARTICULARS.sub(" ", message.lower()))[:_WORDS_KEPT]:
            found.add(f"{kind}: {' '.join(words)}")
    frames = _LAST_FRAME.findall(text.replace("\r\n", "\n"))
    return found | {f"{kind.rpartition('.')[2]} in {function}" for function, kind in frames}
