"""Takes out of C++ text what the parser stumbles on, and notes what the preprocessor's lines say.

Comments, directives and the keywords of GPU compilers become spaces, so every line keeps its number. All
arms of an `#if` stay, and each line knows the conditions around it.
"""

import re
from bisect import bisect_right
from dataclasses import dataclass, field
from typing import NamedTuple

from tollint.testcode.cpp_comments import blank, without_comments
from tollint.testcode.program import UNDEFINED

_DIRECTIVE = re.compile(rb"^[ \t]*#[ \t]*(\w*)((?:[^\n\\]|\\.)*)", re.MULTILINE | re.DOTALL)
_NOT_CPP = re.compile(
    rb"\b__(?:device|host|global|forceinline|noinline|shared|constant|restrict|managed)__\b"
    rb"|(?<=\bif )[A-Z_]*CONSTEXPR\w*(?=\s*\()"
    rb"|(?<=\] )[A-Z][A-Z\d_]*_(?:DEVICE|HOST|LAMBDA)\w*(?=\s*\()"
    rb"|\b__launch_bounds__\s*\([^()]*\)|<<<[^;{}]*?>>>"
    rb"|\b[A-Z][A-Z\d_]*_(?:DEVICE|HOST|INLINE|KERNEL|EXPORT|API|NAMESPACE|UNUSED|NODISCARD)\b(?=\s+[A-Za-z_])"
    rb"|\b[A-Z][A-Z\d]+_[A-Z\d_]+(?=[ \t]+(?:static|constexpr|inline|void|auto|double|float|int|bool)\b)"
)
_HEAD_OF_A_TEST = re.compile(rb"\s*\w*TEST\w*\([^;{}]*\)\s*")
_BRACKETS = rb"\([^();{}]*(?:\([^();{}]*(?:\([^();{}]*\)[^();{}]*)*\)[^();{}]*)*\)"
_WITHOUT_A_SEMICOLON = re.compile(
    rb"(?m)^[ \t]*[A-Z](?:[A-Z\d_]+%s|[A-Z\d]+_[A-Z\d_]+)" % _BRACKETS
    + rb"(?=[ \t]*$\s*(?!const\b|try\b|noexcept\b)(?P<next>[\w}]|\Z))"
)
_LOOK_BACK = 2_000
_VALUE = rb"\n[^#;,{}]*[^#;,{}\s]"
_VALUE_BY_IF = re.compile(
    rb"(?P<start>[=(,]\s*\n)[ \t]*#[ \t]*(?P<word>if(?:n?def)?)\b(?P<condition>(?:[^\n\\]|\\\n)*)"
    rb"(?P<then>%s);?[ \t]*(?P<gap>\n\s*)#[ \t]*else[ \t]*"
    rb"(?P<otherwise>%s)(?P<end>;?\s*\n)[ \t]*#[ \t]*endif" % (_VALUE, _VALUE)
)
_DEFINE = re.compile(rb"[ \t]*(\w+)(?:\(([^)]*)\))?(.*)", re.DOTALL)


class Arm(NamedTuple):
    """A condition of the preprocessor, as C++ would spell it."""

    line: int
    condition: bytes


class Macro(NamedTuple):
    name: str
    parameters: list[str] | None
    body: bytes
    lines: range


@dataclass
class Prepared:
    """A file's code, ready for the parser, and its directives."""

    code: bytearray
    macros: list[Macro] = field(default_factory=list)
    _starts: list[int] = field(default_factory=lambda: [0])
    _arms: list[tuple[Arm, ...]] = field(default_factory=lambda: [()])

    def arms_at(self, line: int) -> tuple[Arm, ...]:
        """Return the conditions under which a line is compiled, the outermost first."""
        return self._arms[bisect_right(self._starts, line) - 1]

    def conditions_within(self, lines: range) -> bytes:
        """Return the conditions that stand among some lines, where the code has only spaces for them."""
        changes = self._arms[bisect_right(self._starts, lines.start) : bisect_right(self._starts, lines[-1])]
        return b"".join(b"\n#if " + arms[-1].condition for arms in changes if arms)

    def set_arms(self, line: int, arms: tuple[Arm, ...]) -> None:
        self._starts.append(line)
        self._arms.append(arms)


@dataclass
class _Conditional:
    """An `#if` that is still open."""

    conditions: list[Arm]
    """The condition of each arm so far. `#else` has an empty one."""
    arm_start: int
    is_guard: bool = False
    is_lopsided: bool = False
    """Whether an arm is no whole piece of code, so that the parser can be given only one."""

    @property
    def in_force(self) -> list[Arm]:
        *earlier, current = self.conditions
        arms = [Arm(arm.line, b"!(%s)" % arm.condition) for arm in earlier]
        return [] if self.is_guard else [*arms, current] if current.condition else arms


def prepare(text: bytes) -> Prepared:
    text = without_comments(text)
    if b"else" in text:
        text = _VALUE_BY_IF.sub(_as_a_choice, text)
    prepared = Prepared(bytearray(_NOT_CPP.sub(lambda found: blank(found[0]), text)))
    stack: list[_Conditional] = []
    line, counted = 1, 0
    for found in _DIRECTIVE.finditer(text):
        line += text.count(b"\n", counted, found.start())
        counted = found.start()
        prepared.code[found.start() : found.end()] = blank(found[0])
        word, rest = found[1].decode(), found[2].replace(b"\\\n", b" \n")
        if word == "define":
            _add_macro(prepared, rest, line, stack)
        elif word == "undef" and not stack:
            prepared.macros.append(
                Macro(rest.decode(errors="replace").strip(), None, UNDEFINED, range(line, line + 1))
            )
        elif word.startswith("if"):
            stack.append(_Conditional([Arm(line, _condition(word, rest))], found.end()))
        elif word.startswith(("el", "endif")) and stack:
            _end_arm(prepared.code, stack[-1], found.start())
            if word == "endif":
                stack.pop()
            else:
                stack[-1].conditions.append(Arm(line, b"" if word == "else" else _condition(word, rest)))
        prepared.set_arms(line, tuple(arm for conditional in stack for arm in conditional.in_force))
    prepared.code[:] = _WITHOUT_A_SEMICOLON.sub(_with_a_semicolon, prepared.code)
    return prepared


def _as_a_choice(found: re.Match[bytes]) -> bytes:
    """Write an `#if` within a statement, whose two arms are values, as `condition ? one : other`."""
    condition = _condition(found["word"].decode(), found["condition"].replace(b"\\\n", b" "))
    lines = b"\n" * found["condition"].count(b"\n")
    return b"%s((%s)%s ?%s%s:%s)%s" % (
        found["start"],
        condition,
        lines,
        *found.group("then", "gap", "otherwise", "end"),
    )


def _with_a_semicolon(use: re.Match[bytes]) -> bytes:
    """End the use of a macro that stands for whole statements or tests, as the parser expects."""
    before = use.string[max(0, use.start() - _LOOK_BACK) : use.start()].rstrip()[-1:]
    is_an_item = before not in b";{})" or (before, use["next"]) == (b"{", b"}")
    return use[0] if is_an_item else use[0] + b";"


def _condition(directive: str, rest: bytes) -> bytes:
    rest = re.sub(rb"\bdefined\s+(\w+)", rb"defined(\1)", b" ".join(rest.split()))
    if directive.endswith("ndef"):
        return b"!defined(%s)" % rest
    return b"defined(%s)" % rest if directive.endswith("def") else rest or b"0"


def _add_macro(prepared: Prepared, rest: bytes, line: int, stack: list[_Conditional]) -> None:
    found = _DEFINE.match(rest)
    if found is None:
        return
    if stack and stack[-1].conditions[-1].condition == b"!defined(%s)" % found[1]:
        stack[-1].is_guard = True  # of a header, or of a default
    parameters = None
    if found[2] is not None:
        parameters = found[2].decode(errors="replace").replace(",", " ").split()
    lines = range(line, line + rest.count(b"\n") + 1)
    prepared.macros.append(Macro(found[1].decode(), parameters, found[3], lines))


def _end_arm(code: bytearray, conditional: _Conditional, end: int) -> None:
    """Blank an arm if an earlier one left brackets open, or was no code at all."""
    arm = code[conditional.arm_start : end]
    is_lopsided = arm.count(b"{") != arm.count(b"}") or arm.count(b"(") != arm.count(b")")
    is_lopsided |= bool(_HEAD_OF_A_TEST.fullmatch(arm))
    is_never = conditional.conditions[-1].condition == b"0"
    if is_lopsided and (conditional.is_lopsided or is_never):
        code[conditional.arm_start : end] = blank(arm)
    elif is_lopsided:
        conditional.is_lopsided = True
    conditional.arm_start = end
