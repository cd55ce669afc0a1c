"""The words of an ALTO line: which have a space between them, and which are the halves of a hyphenated one."""

import re
from collections.abc import Callable, Set
from dataclasses import replace
from itertools import pairwise

from curate.core.geometry import bounds
from curate.core.records import Polygon, Region, joined_words
from curate.formats import markup, shapes
from curate.formats.levels import spread
from curate.formats.markup import Element

_HYPHENS = "-\xad‐‑¬⸗="
TOUCHING = 0.1
"""The widest gap between two Strings that is no space, over their height."""


def unspaced(string: Element, following: Element, line_has_sp: bool, outline: Callable[[Element], Polygon]) -> bool:
    """In a file that uses SP, whether no space parts two Strings. In a line with no SP, they must touch."""
    padded = " " in string.get("CONTENT", "")[-1:] + following.get("CONTENT", "")[:1]
    if following.getprevious() is not string or padded:
        return False
    return line_has_sp or _touch(outline(string), outline(following))


def _touch(first: Polygon, second: Polygon) -> bool:
    if not (first and second):
        return False
    (left, top, right, bottom), (start, _, end, _) = bounds(first), bounds(second)
    return max(start - right, left - end) <= TOUCHING * (bottom - top)


def respace(
    line: Element, words: list[Element], read: Set[Element], was_unspaced: Set[Element], now_unspaced: Set[Element]
) -> None:
    """Leave an SP only between two words. Two that were `read` from the file get a new one only if that changed."""
    followed = set(words[:-1])
    for space in line.findall("{*}SP"):
        if space.getprevious() not in followed:
            markup.remove(space)
    for word, following in pairwise(words):
        needs_space = following in was_unspaced or not read >= {word, following}
        if word.getnext() is following and needs_space and following not in now_unspaced:
            word.addnext(markup.new(line, "SP"))


def sharing(text: str, words: list[Region]) -> list[Region]:
    """Words that spell the text. Two that it runs together become one, unless they had no space between them."""
    if joined_words([(word, word.text or "") for word in words]) == text:
        return words
    shared: list[Region] = []
    for word, piece in zip(words, spread([word.text or "" for word in words], text), strict=True):
        abuts = piece and shared and not (piece[0].isspace() or (shared[-1].text or " ")[-1].isspace())
        if abuts and not word.attributes.get("unspaced"):
            shared[-1] = replace(
                shared[-1], text=f"{shared[-1].text}{piece}", polygon=shapes.around([shared[-1], word])
            )
        elif piece.strip():
            marks = {name: value for name, value in word.attributes.items() if abuts or name != "unspaced"}
            shared.append(replace(word, text=piece, attributes=marks))
        elif piece and shared:
            shared[-1].text = f"{shared[-1].text}{piece}"
    return [replace(word, text=(word.text or "").strip()) for word in shared]


def set_content(element: Element, text: str) -> None:
    """A HYP after the String stays only if the text still ends in it."""
    if markup.name(hyphen := element.getnext() if element.getnext() is not None else element) == "HYP":
        if text.endswith(hyphen.get("CONTENT", "")):
            text = text.removesuffix(hyphen.get("CONTENT", ""))
        else:
            markup.remove(hyphen)
    element.set("CONTENT", text)


def hyphenated(page: Element) -> list[tuple[tuple[Element, Element], tuple[str, str]]]:
    """The two Strings of each hyphenated word, and their parts of it. A half that is on another page is None."""
    pairs: list[tuple[Element, Element]] = []
    waiting: dict[str | None, int] = {}
    for string in page.iterfind(".//{*}String[@SUBS_TYPE]"):
        whole = string.get("SUBS_CONTENT")
        if string.get("SUBS_TYPE") == "HypPart1":
            waiting[whole] = len(pairs)
            pairs.append((string, None))
        elif string.get("SUBS_TYPE") == "HypPart2":
            # Some files give the whole word on one half only, and blocks need not stand in their reading order.
            at = waiting.pop(whole, None) if whole else waiting.popitem()[1] if waiting else None
            if at is None:
                pairs.append((None, string))
            else:
                pairs[at] = pairs[at][0], string
    return [(pair, _parts_of(pair)) for pair in pairs]


def _parts_of(halves: tuple[Element, Element]) -> tuple[str, str]:
    """A String may hold a whole line."""
    head, tail = (([] if half is None else content(half).split()) or [""] for half in halves)
    return head[-1], tail[0]


def _hyphen(part: str) -> bool:
    return part != part.rstrip(_HYPHENS)


def content(element: Element) -> str:
    following = element.getnext()
    hyphen = following.get("CONTENT", "") if following is not None and markup.name(following) == "HYP" else ""
    return element.get("CONTENT", "") + hyphen


def rejoin(halves: tuple[Element, Element], before: tuple[str, str]) -> None:
    """Bring the SUBS_CONTENT of a hyphenated word in line with its halves. One may be on another page."""
    present = [half for half in halves if half is not None]
    deleted = any(next(half.iterancestors("{*}Page"), None) is None for half in present)
    now = _parts_of(halves)
    if now == before and not deleted:
        return
    whole, (head, tail) = present[0].get("SUBS_CONTENT", ""), (part.rstrip(_HYPHENS) for part in now)
    was_head, was_tail = (part.rstrip(_HYPHENS) for part in before)
    if (was_head and not whole.startswith(was_head[0])) or (was_tail and not whole.endswith(was_tail[-1])):
        # This file gives the word without the punctuation around it.
        head, was_head = (re.sub(r"^\W+", "", part) for part in (head, was_head))
        tail, was_tail = (re.sub(r"\W+$", "", part) for part in (tail, was_tail))
    if halves[0] is None:
        head = was_head = whole[: len(whole) - len(was_tail)]
    if halves[1] is None:
        tail = was_tail = whole[len(was_head) :]
    # A compound keeps its hyphen.
    between = whole[len(was_head) : len(whole) - len(was_tail)]
    undone = deleted or not (head and tail) or (halves[0] is not None and _hyphen(before[0]) > _hyphen(now[0]))
    for half in present:
        if undone:
            half.attrib.pop("SUBS_TYPE", None)
            half.attrib.pop("SUBS_CONTENT", None)
        elif half.get("SUBS_CONTENT"):
            half.set("SUBS_CONTENT", head + (between if between in _HYPHENS else "") + tail)
