"""From a file to nested lists of words, each of which knows its line."""

import os
import re
import unicodedata
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from difflib import get_close_matches

from caseplan_host.errors import InputError, warn
from caseplan_host.pddl import limits

# A question mark starts a word wherever it stands: published domains have "(aircraft?a)".
_TOKEN = re.compile(r"\r\n?|\n|;[^\r\n]*|[()]|\?[^\s();?\ufeff]*|[^\s();?\ufeff]+")
TYPOGRAPHIC_DASHES = "\u2010\u2011\u2012\u2013\u2014\u2212"


@dataclass(frozen=True)
class Source:
    """The text of a PDDL file, and the name by which messages call it."""

    name: str
    text: str
    from_file: bool = field(default=False, compare=False)
    """Only a file draws warnings: the text that a pack keeps had them when it was trained."""

    def warn(self, node: "Node | None", cause: str) -> None:
        if self.from_file:
            warn(f"{node.place if node else self.name}: {cause}")


@dataclass(frozen=True, slots=True)
class Node:
    """A word, or a bracketed list, whose `word` is empty."""

    file: str
    line: int
    word: str = ""
    items: tuple["Node", ...] = ()

    @property
    def head(self) -> str:
        """The word that a list starts with, if any."""
        return self.items[0].word if self.items else ""

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}"

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.place}: {cause}")

    def unsupported(self, feature: str) -> InputError:
        return self.error(f"{feature} are not supported: {self}")

    def name(self, what: str) -> str:
        """This word, which must be fit to name `what`."""
        if not self.word or self.word[0] in "?:-":
            raise self.error(f"expected the name of {what}, found {self}")
        return self.word

    def operands(self, count: int) -> tuple["Node", ...]:
        """What follows the head, which must be `count` things."""
        found = len(self.items) - 1
        if found != count:
            raise self.error(f"{self} takes {counted(count, 'argument')}, but has {found}")
        return self.items[1:]

    def written(self) -> str:
        """The whole of it, on one line."""
        return self.word or bracketed(item.written() for item in self.items)

    def __str__(self) -> str:
        if self.word:
            return self.word
        words = [item.word or "..." for item in self.items[:8]]
        return bracketed(words + ["..."] * (len(self.items) > 8))


def read_source(path: str | os.PathLike[str]) -> Source:
    """Read a file as UTF-8. Other bytes do no harm in comments, and are refused in names."""
    name = os.fspath(path)
    try:
        with open(path, "rb") as file:
            data = file.read(limits.FILE_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {name}: {error.strerror}") from error
    if len(data) > limits.FILE_BYTES:
        raise _too_large(name)
    return Source(name, data.decode("utf-8-sig", "replace"), from_file=True)


def canonical(name: str) -> str:
    """The one spelling of a name: lower case, accents composed."""
    return unicodedata.normalize("NFC", name.lower())


def bracketed(words: Iterable[str]) -> str:
    return f"({' '.join(words)})"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def unknown(kind: str, name: str, known: Collection[str]) -> str:
    """Say that a name is not declared, with the likeliest correction."""
    close = misspelt(name, known) or "".join(get_close_matches(name, sorted(known), 1, 0.75))
    return f"unknown {kind} {name}" + (f" (did you mean {close}?)" if close else "")


def misspelt(name: str, known: Collection[str]) -> str:
    """The known name that this one is most likely a misspelling of, if any."""
    close = get_close_matches(name, sorted(known), 1, 0.8)
    # One wrong, missing or swapped letter is a large share of a short name.
    short = [each for each in sorted(known) if 2 < max(len(each), len(name)) < 6]
    close += [each for each in short if _one_slip_apart(name, each)]
    return close[0] if close else ""


def _one_slip_apart(one: str, other: str) -> bool:
    while one and one[:1] == other[:1]:
        one, other = one[1:], other[1:]
    swapped = one[1:2] + one[:1] + one[2:]
    return other in (one[1:], swapped) or other[1:] in (one, one[1:])


def read_definition(source: Source, kind: str) -> tuple[str, Node]:
    """The name and the whole of a file's (define (KIND NAME) SECTION...)."""
    forms = _read_forms(source)
    definitions = [form for form in forms if form.head != "in-package"]
    if not definitions:
        raise InputError(f"{source.name}: the file is empty; expected (define ({kind} NAME) ...)")
    define = definitions[0]
    if define.head != "define" or len(define.items) < 2:
        raise define.error(f"expected (define ({kind} NAME) ...), found {define}")
    if len(definitions) > 1:
        extra = definitions[1]
        if extra.head == "define":
            raise extra.error("a second (define ...): put each in a file of its own")
        raise extra.error(f"{extra} stands after the end of (define ...); is there a ) too many?")
    title = define.items[1]
    if title.head != kind:
        if title.head in ("domain", "problem"):
            raise title.error(
                f"this is a {title.head} file, where a {kind} file is expected; "
                "are the files swapped?"
            )
        raise title.error(f"expected ({kind} NAME), found {title}")
    _check_eithers(define)
    for section in define.items[2:]:
        if not section.head.startswith(":"):
            raise section.error(f"expected a section that starts with a :keyword, found {section}")
    return title.operands(1)[0].name(f"the {kind}"), define


def _check_eithers(define: Node) -> None:
    eithers: set[frozenset[str]] = set()
    pending = [define]
    while pending:
        node = pending.pop()
        pending += [item for item in node.items if item.items]
        if node.head == "either":
            eithers.add(frozenset(item.word for item in node.items))
            if len(eithers) > limits.EITHERS:
                raise node.error(f"there are more either types than the limit of {limits.EITHERS}")


def _too_large(name: str) -> InputError:
    return InputError(f"{name}: the file is larger than the limit of {limits.FILE_BYTES:,} bytes")


def _read_forms(source: Source) -> list[Node]:
    if len(source.text) > limits.FILE_BYTES:
        raise _too_large(source.name)
    line = 1
    items: list[Node] = []
    enclosing: list[tuple[int, list[Node]]] = []
    spellings: dict[str, str] = {}
    for match in _TOKEN.finditer(source.text):
        token = match.group()
        if token[0] in "\r\n":
            line += 1
        elif token == "(":
            if len(enclosing) == limits.NESTING:
                cause = f"brackets are nested deeper than the limit of {limits.NESTING}"
                raise Node(source.name, line).error(cause)
            enclosing.append((line, items))
            items = []
        elif token == ")":
            if not enclosing:
                raise _surplus_bracket(Node(source.name, line), items)
            start, outer = enclosing.pop()
            outer.append(Node(source.name, start, items=tuple(items)))
            items = outer
        elif token[0] != ";":
            if token not in spellings:
                spellings[token] = _spell(Node(source.name, line, token))
            items.append(Node(source.name, line, spellings[token]))
    if enclosing:
        raise _missing_bracket(Node(source.name, enclosing[-1][0], items=tuple(items)))
    return items


def _spell(token: Node) -> str:
    word = canonical(token.word)
    if "\ufffd" in word or "\0" in word:
        raise token.error("this is not UTF-8 text; save the file as UTF-8")
    if not word.isprintable():
        raise token.error(f"the name {word[:40]!a} has an invisible character")
    if word[0] in TYPOGRAPHIC_DASHES:
        raise token.error(f"{word[0]} is a typographic dash; type a plain - in its place")
    if len(word.encode()) > limits.NAME_BYTES:
        raise token.error(f"{word[:40]}... is longer than the limit of {limits.NAME_BYTES} bytes")
    return word


def _surplus_bracket(bracket: Node, forms: list[Node]) -> InputError:
    """A surplus ) shows at the end of the file. Point at the first thing that it displaced."""
    for form in forms:
        if form.head != "define":
            displaced = [form]
        else:
            displaced = [item for item in form.items[2:] if not item.head.startswith(":")]
        if displaced:
            return displaced[0].error(f"unbalanced brackets: a ) too many before {displaced[0]}")
    return bracket.error("unbalanced brackets: a ) too many, here or earlier")


def _missing_bracket(unclosed: Node) -> InputError:
    """A missing ) shows at the end too. Point at the list that has swallowed a keyword."""
    swallowed: list[tuple[Node, Node]] = []
    pending = [unclosed]
    while pending:
        node = pending.pop()
        pending += node.items
        for item in node.items[1:]:
            section = item.head.startswith(":") and node.head != "define"
            if section or (item.word.startswith(":") and not node.head.startswith(":")):
                swallowed.append((node, item))
    if not swallowed:
        return unclosed.error(f"unbalanced brackets: {unclosed} is never closed")
    node, item = min(swallowed, key=lambda pair: pair[1].line)
    return node.error(
        f"unbalanced brackets: ({node.head} ... lacks a ) before {item.word or item.head} "
        f"on line {item.line}"
    )
