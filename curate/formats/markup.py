"""XML: parsing it without entities or the network, and saving an edited tree with the rest byte for byte."""

import re
from dataclasses import dataclass
from typing import Any

from curate.formats.inputs import Malformed

Element = Any

MAX_NESTING = 256  # libxml2's own limit.
NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")

_TOKEN = re.compile(r"""<!--.*?-->|<!\[CDATA\[.*?\]\]>|<\?.*?\?>|<(?:[^>"']++|"[^"]*+"|'[^']*+')++>""", re.DOTALL)
_ATTRIBUTE = re.compile(r"""(\s+)([^\s=]+)(\s*=\s*)("[^"]*"|'[^']*')""")
_IN_TEXT = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"})
IN_ATTRIBUTES = _IN_TEXT | str.maketrans({'"': "&quot;", "\n": "&#10;", "\t": "&#9;"})


def parse(data: bytes) -> Element:
    from lxml import etree

    parser = etree.XMLParser(resolve_entities=False, no_network=True, load_dtd=False, collect_ids=False)
    try:
        root = etree.fromstring(data.lstrip(), parser)
    except etree.XMLSyntaxError as error:
        if "depth" in error.msg:
            raise Malformed(f"XML nested deeper than the limit of {MAX_NESTING} levels") from error
        raise Malformed(f"not well-formed XML ({error.msg})") from error
    about = root.getroottree().docinfo
    if about.internalDTD is not None and about.internalDTD.entities():
        raise Malformed("the file declares XML entities, which curate does not expand")
    try:
        data.decode(about.encoding)
    except (LookupError, UnicodeError) as error:
        raise Malformed(f"it could not be written back as {about.encoding}. Save it as UTF-8") from error
    return root


def indented(root: Element) -> bytes:
    from lxml import etree

    etree.indent(root)
    return etree.tostring(root, encoding="UTF-8", xml_declaration=True) + b"\n"


def name(element: Element) -> str:
    """The tag without its namespace; empty for a comment."""
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def child(element: Element, tag: str) -> Element:
    return next(element.iterchildren("{*}" + tag), None)


def new(beside: Element, tag: str, **attributes: str) -> Element:
    """A loose element in the namespace of another."""
    namespace = beside.nsmap.get(beside.prefix)
    return beside.makeelement(f"{{{namespace or ''}}}{tag}", attributes, namespace and {beside.prefix: namespace})


def insert(parent: Element, element: Element, *before: str) -> Element:
    """Put an element ahead of the first child that has one of these tags, or last, indented like the others."""
    # lxml counts and indexes children one by one, so only those after the last of its own kind are looked at.
    last = following = None
    for other in parent.iterchildren(reversed=True):
        last = other if last is None else last
        if other.tag == element.tag:
            break
        following = other if name(other) in before else following
    element.tail = indent = parent.text if last is not None and (parent.text or "").isspace() else None
    if following is not None:
        following.addprevious(element)
        return element
    if last is not None:
        element.tail, last.tail = last.tail, indent
    parent.append(element)
    return element


def ensure(parent: Element, tag: str, *before: str) -> Element:
    found = child(parent, tag)
    return insert(parent, new(parent, tag), *before) if found is None else found


def remove(element: Element) -> None:
    if element is not None and (parent := element.getparent()) is not None:
        if (previous := element.getprevious()) is not None:
            previous.tail = element.tail
        parent.remove(element)


def arrange(present: list[Element], wanted: list[Element]) -> None:
    """Give the places of `present` to the same elements in another order."""
    slots = [(element.makeelement("slot"), element.tail) for element in present]
    for element, (slot, _) in zip(present, slots, strict=True):
        element.getparent().replace(element, slot)
    for element, (slot, tail) in zip(wanted, slots, strict=True):
        slot.getparent().replace(slot, element)
        element.tail = tail


@dataclass(slots=True)
class _Written:
    """How a node stood in the file, and what that meant."""

    start: str
    attributes: dict[str, str]
    text: str | None
    tail: str | None
    end: str = ""
    raw_text: str = ""
    raw_tail: str = ""


class Editable:
    """A parsed file. Edit `root`; `bytes()` keeps the quotes, line breaks and references of all that is unchanged."""

    def __init__(self, data: bytes) -> None:
        self.root = parse(data)
        self._encoding = self.root.getroottree().docinfo.encoding
        source = data.decode(self._encoding)
        self._line_end = "\r\n" if "\r\n" in source else "\n"
        self._written: dict[Element, _Written] = {}
        self._prologue = self._epilogue = ""
        nodes, position = self.root.iter(), 0
        opened: list[_Written] = []
        last, closed = None, False
        for token in _TOKEN.finditer(source):
            tag = token[0]
            if tag.startswith("<![") or (last is None and tag[1] in "!?"):
                continue
            between, position = source[position : token.start()], token.end()
            if last is None:
                self._prologue = between
            elif closed:
                last.raw_tail = between
            else:
                last.raw_text = between
            if tag[1] == "/":
                last, closed = opened.pop(), True
                last.end = tag
            else:
                node = next(nodes)
                last = self._written[node] = _Written(tag, dict(node.items()), node.text, node.tail)
                closed = tag[1] in "!?" or tag.endswith("/>")
                if not closed:
                    opened.append(last)
            if not opened:
                break
        self._epilogue = source[position:]

    def __bytes__(self) -> bytes:
        parts = [self._prologue]
        self._write(self.root, parts)
        return "".join([*parts, self._epilogue]).encode(self._encoding, "xmlcharrefreplace")

    def _write(self, node: Element, parts: list[str]) -> None:
        tag = (f"{node.prefix}:" if node.prefix else "") + name(node)
        was = self._written.get(node) or _Written(f"<{tag}/>", {}, None, None)
        if not name(node):
            parts.append(was.start)
        else:
            start = was.start if dict(node.items()) == was.attributes else _restated(was, dict(node.items()))
            if not (was.end or node.text or len(node)):
                parts.append(start)
            else:
                parts.append(start if was.end else start[:-2] + ">")
                parts.append(was.raw_text if node.text == was.text else self._escaped(node.text))
                for inner in node:
                    self._write(inner, parts)
                parts.append(was.end or f"</{tag}>")
        parts.append(was.raw_tail if node.tail == was.tail else self._escaped(node.tail))

    def _escaped(self, text: str | None) -> str:
        return (text or "").translate(_IN_TEXT).replace("\n", self._line_end)


def _restated(was: _Written, attributes: dict[str, str]) -> str:
    def again(found: re.Match[str]) -> str:
        space, key, equals, _ = found.groups()
        if attributes.get(key) == was.attributes.get(key):
            return found[0]
        return f'{space}{key}{equals}"{attributes[key].translate(IN_ATTRIBUTES)}"' if key in attributes else ""

    start = _ATTRIBUTE.sub(again, was.start)
    added = [
        f' {key}="{value.translate(IN_ATTRIBUTES)}"' for key, value in attributes.items() if key not in was.attributes
    ]
    cut = -2 if start.endswith("/>") else -1
    return start[:cut] + "".join(added) + start[cut:]
