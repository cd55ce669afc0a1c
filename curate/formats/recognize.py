"""Telling a file's or a folder's format from its contents."""

import re
import shlex
from pathlib import Path
from typing import TypeVar

from curate.core.errors import CurateError
from curate.formats import columns, iam, icdar, imagefolder, inputs, manifest, paddle, whitespace
from curate.formats.catalogue import FORMATS
from curate.formats.folders import PART, class_folders, relative_names
from curate.formats.locate import files_under, is_image_name, stem
from curate.formats.table import JSON_TABLES, SEPARATORS, SUFFIXES, read_table

T = TypeVar("T")

_ROOT = re.compile(r"<(?![?!])(?:[\w.-]+:)?([\w.-]+)")
# Stricter than the reader, since YOLO's lines are five numbers too.
_ICDAR_2013 = re.compile(r"\s*-?\d+(?:[, ]+-?\d+){3}(?:[, ]+[^\d, ].*)?")
_XML_FORMATS = {"PcGts": "page", "alto": "alto"}
_PLAIN_TEXT = (".txt", ".dat", ".lst", ".list", ".truth", ".tru", "")
_TRUTH_SUFFIXES = frozenset((*SUFFIXES, *_PLAIN_TEXT, ".xml", ".alto", ".hocr", ".html", ".htm", ".xhtml"))
_NOT_CLASSES = re.compile(
    r"(writer|author|scribe|hand|user|subject|w|batch|week|day|box|scan|vol|book|doc|page|image|img)s?[-_ ]?\d*"
    r"(?<!^hand)(?<!^w)(?<!^box)(?<!^book)|\d{4}[-_]\d\d([-_]\d\d)?",
    re.IGNORECASE,
)
CHOICES_SHOWN = 12


class Ambiguous(CurateError):
    """A folder could be read in several ways. The message lists the `curate import` commands to choose from."""


def recognize(path: Path, format: str | None = None, grouped: bool = False) -> tuple[str, list[Path], list[str]]:
    """The format, the truth files and the images. `grouped` says that folders' names are groups, not classes."""
    if not path.is_dir():
        with inputs.blaming(path):
            format = format or format_of(path) or _by_suffix(path)
        return format, [path], [str(path)] if is_image_name(path.name) else []
    images: list[str] = []
    others: list[Path] = []
    for name in files_under(path):
        if is_image_name(name):
            images.append(name)
        else:
            others.append(Path(name))
    if format in ("images", "classes"):
        return format, [], _some(images, path, "images")
    return *_in_folder(path, others, images, format, grouped), images


def _in_folder(
    path: Path, others: list[Path], images: list[str], format: str | None, grouped: bool
) -> tuple[str, list[Path]]:
    found, doubtful = _candidates(others)
    stems = set(map(stem, images)) if others else set()
    # Plain text files named after images are transcriptions only if the user says so.
    paired = [file for file in others if file.suffix.lower() == ".txt" and (file.stem in stems or not stems)]
    if format == "gt-txt":
        return format, _some(found.get(format, paired), path, "text files")
    if format is None:
        choices = [(name, group) for name, files in found.items() for group in _together(name, files)]
        if not choices:
            _refuse_unread(doubtful)
            if paired:
                start = f"curate import {shlex.quote(str(path))} --format"
                texts = f"{start} gt-txt  # each .txt file holds the text of the image that it is named after"
                raise _ambiguous(path, [texts, *[f"{start} images  # the images alone"] * bool(images)])
            return _kind_of_image_folder(path, _some(images, path, "truth files or images"), grouped), []
        if len(choices) > 1:
            raise _ambiguous(path, [_command(path, name, files) for name, files in choices])
        format = choices[0][0]
    files = found.get(format, [])
    if FORMATS[format].files == "each image":
        # A damaged or empty file among its kin is theirs: it must be read or reported, never passed over.
        suffixes = {file.suffix.lower() for file in files} or {".xml" if format in ("page", "alto") else ".txt"}
        kin = [file for file in doubtful if file.suffix.lower() in suffixes and _belongs(file, format, stems)]
        files = sorted([*files, *kin])
    elif len(groups := _together(format, files)) > 1:
        raise _ambiguous(path, [_command(path, format, group) for group in groups])
    return format, _some(files, path, f"files of {FORMATS[format].title}")


def format_of(path: Path) -> str | None:
    """None for a file that is no truth file; empty for one that may be, but whose start does not show it."""
    name, suffix = path.name.lower(), path.suffix.lower()
    if name.endswith(".gt.txt"):
        return "gt-txt"
    if name in imagefolder.NAMES:
        return "imagefolder"
    if is_image_name(name):
        return "images"
    start = inputs.head(path, 1 << 16)
    if "page_num" in (top := start[:500].lower()) and "word_num" in top:
        return "tesseract"
    if start.lstrip().startswith("<") and suffix not in SUFFIXES:
        root = _ROOT.search(re.sub(r"<!--.*?(-->|$)", "", start, flags=re.DOTALL) if "<!--" in start else start)
        if root and root[1] in _XML_FORMATS:
            return _XML_FORMATS[root[1]]
        return "hocr" if suffix == ".hocr" or "ocr_page" in start else None if root else ""
    if suffix in JSON_TABLES:
        return _json_format(start, suffix)
    return "table" if suffix in SUFFIXES else _text_format(start) or ""


def _json_format(start: str, suffix: str) -> str | None:
    keys = set(re.findall(r'"(\w+)"\s*:', start))
    if suffix != ".json":
        return "table"
    if start.lstrip().startswith("{") and keys & {"images", "categories", "image_id"} and "data" not in keys:
        return "coco" if not re.search(r"\}\s*\n\s*\{", start) else "table"
    if keys & {"from_name", "original_width", "annotation_id"} or re.search(r'"data"\s*:\s*\{', start):
        return "label-studio"
    return "table" if re.match(r"\s*\[\s*\{|\s*\{.*\}\s*\n\s*\{", start) else ""


def _text_format(start: str) -> str | None:
    lines = [line for line in re.split(r"[\r\n]+", start) if line.strip() and not line.startswith(("#", "```"))]
    del lines[40:]

    def most(pattern: re.Pattern[str]) -> bool:
        return 0 < len(lines) <= 2 * sum(bool(pattern.fullmatch(line[:2000].rstrip())) for line in lines)

    for line in lines[:10]:
        for cells in (line.split(mark) for mark in SEPARATORS if mark in line):
            if {"id", "file"} & {columns.role_of(cell) for cell in cells} and not any(map(is_image_name, cells)):
                return "table"
    for name, pattern in (("icdar2015", icdar.CORNERS), ("icdar2013", _ICDAR_2013), ("iam", iam.ROW)):
        if most(pattern):
            return name
    if most(paddle.LINE):
        truths = [found[3] or "" for found in map(paddle.LINE.fullmatch, lines) if found]
        boxed = any(re.match(r'\s*\[\s*\{\s*"', truth) for truth in truths) or set(truths) == {"[]"}
        return "paddle-det" if boxed else "paddle-rec" if any(truth.strip() for truth in truths) else None
    return "whitespace" if sum(len(line.split()) > 1 for line in lines) and whitespace.looks_like(lines) else None


def _by_suffix(path: Path) -> str:
    if path.suffix.lower() == ".txt" and icdar.PREFIX.match(path.name):
        return "icdar2015"
    if path.suffix.lower() == ".json":
        inputs.parse_json(inputs.read_text(path))
    if not path.stat().st_size:
        raise inputs.Malformed("the file is empty")
    raise inputs.Malformed(
        f"curate does not recognize its format. If it is one of these, give --format: {', '.join(FORMATS)}"
    )


def _candidates(files: list[Path]) -> tuple[dict[str, list[Path]], list[Path]]:
    found: dict[str, list[Path]] = {}
    doubtful = []
    for file in files:
        if file.suffix.lower() in _TRUTH_SUFFIXES and file.name != manifest.NAME and file.is_file():
            with inputs.blaming(file):
                format = format_of(file)
            if format == "" or (format == "table" and not _names_items(file)):
                doubtful.append(file)
            elif format:
                found.setdefault(format, []).append(file)
    return found, doubtful


def _names_items(path: Path) -> bool:
    from curate.formats.rows import roles_of

    try:
        return bool(roles_of(read_table(path)))
    except CurateError as error:
        # It cannot be judged yet, and must not be passed over.
        return isinstance(error.__cause__, inputs.WrongEncoding)


def _refuse_unread(doubtful: list[Path]) -> None:
    """Taking the images alone would look like success, and drop the truth that lies beside them."""
    for file in doubtful:
        if file.suffix.lower() in (*SUFFIXES, ".xml") or icdar.PREFIX.match(file.name):
            raise CurateError(
                f"{file} may be the truth, but curate cannot read it as it is. Name that file to learn why, "
                "or take the images alone with --format images or --format classes."
            )


def _belongs(file: Path, format: str, image_stems: set[str]) -> bool:
    if file.suffix.lower() == ".txt":
        return format.startswith("icdar") and (bool(icdar.PREFIX.match(file.name)) or file.stem in image_stems)
    return True


def _together(format: str, files: list[Path]) -> list[list[Path]]:
    """The sets of files that make one data set. Lists go together only if they are its parts: train, val, test."""

    def unparted(file: Path) -> str:
        return re.sub(rf"(?<![a-z])({PART.pattern})(?![a-z])", "", str(file), flags=re.IGNORECASE)

    if FORMATS[format].files == "each image" or format == "imagefolder":
        return [files]
    groups: dict[str, list[Path]] = {}
    for file in files:
        exported = file.with_name(manifest.NAME).exists()
        groups.setdefault(str(file.parent) if exported else unparted(file), []).append(file)
    return list(groups.values())


def _kind_of_image_folder(folder: Path, images: list[str], grouped: bool) -> str:
    nests = {tuple(class_folders(name)) for name in relative_names(folder, images)}
    firsts = {nest[0] for nest in nests if nest}
    if (folder / manifest.NAME).exists() and firsts:
        return "classes"
    if grouped or len(firsts) < 2 or all(map(PART.fullmatch, firsts)):
        return "images"
    if all(len(nest) == 1 for nest in nests) and not any(map(_NOT_CLASSES.fullmatch, firsts)):
        return "classes"
    start = f"curate import {shlex.quote(str(folder))}"
    raise _ambiguous(
        folder,
        [
            f"{start} --format classes  # each folder is a label",
            f"{start} --format images --group 'writer=^([^/]+)/'  # each folder is a writer",
            f"{start} --format images  # the folders mean nothing",
        ],
    )


def _command(folder: Path, format: str, files: list[Path]) -> str:
    if len(files) == 1 and FORMATS[format].files != "each image":
        return f"curate import {shlex.quote(str(files[0]))}  # {FORMATS[format].title}"
    if FORMATS[format].files != "each image":
        return " && ".join(f"curate import {shlex.quote(str(file))}" for file in files) + f"  # {FORMATS[format].title}"
    return f"curate import {shlex.quote(str(folder))} --format {format}  # {len(files):,} of {FORMATS[format].title}"


def _ambiguous(folder: Path, commands: list[str]) -> Ambiguous:
    more = [f"and {len(commands) - CHOICES_SHOWN:,} more"] if len(commands) > CHOICES_SHOWN else []
    listed = "".join(f"\n  {line}" for line in [*commands[:CHOICES_SHOWN], *more])
    return Ambiguous(f"{folder} can be read in more than one way. Choose:{listed}")


def _some(files: list[T], folder: Path, what: str) -> list[T]:
    if not files:
        raise CurateError(f"{folder} holds no {what}.")
    return files
