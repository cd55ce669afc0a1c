"""Telling a file's or a folder's format from its contents."""

import os
import re
import shlex
from itertools import filterfalse
from pathlib import Path
from typing import TypeVar

from curate.core import zips
from curate.core.errors import CurateError
from curate.formats import icdar, inputs, manifest, mets, pylaia
from curate.formats.catalogue import registry
from curate.formats.folders import PART, class_folders, relative_names
from curate.formats.format import Head, Sign
from curate.formats.locate import by_kind, files_under, is_image_name, stem
from curate.formats.outputs import named_after, without_truth
from curate.formats.rows import roles_of
from curate.formats.source import Source
from curate.formats.table import SUFFIXES, read_table

T = TypeVar("T")

_NOT_CLASSES = re.compile(
    r"(writer|author|scribe|hand|user|subject|w|batch|week|day|box|scan|vol|book|doc|page|image|img)s?[-_ ]?\d*"
    r"(?<!^hand)(?<!^w)(?<!^box)(?<!^book)|\d{4}[-_]\d\d([-_]\d\d)?",
    re.IGNORECASE,
)
_ARCHIVES = (".7z", ".rar", ".tar", ".gz", ".tgz", ".bz2", ".xz", ".zst")
_OTHER_SCANS = (".djvu", ".jxl")
CHOICES_SHOWN = 12


class Ambiguous(CurateError):
    """A folder could be read in several ways. The message lists the `curate import` commands to choose from."""


def recognize(source: Source, grouped: bool = False) -> None:
    """Fill in the source's files, and its format unless that is given.

    `grouped` says that folders' names are groups, and not classes.
    """
    path = source.path
    if not zips.is_folder(path):
        source.files, source.image_files = [path], [str(path)] * is_image_name(path.name)
        with inputs.blaming(path):
            _refuse_archive(path)
            source.format = source.format or format_of(path, source) or _by_suffix(path)
        if source.format == "mets":
            _follow(source)
        return
    names = list(files_under(path))
    source.image_files = list(filter(is_image_name, names))
    others = list(map(Path, filterfalse(set(source.image_files).__contains__, names)))
    if source.format in ("images", "classes"):
        _some(source.image_files, path, "images", others)
    else:
        read = without_truth(others, source.predicted) if source.predicted else others
        source.format, source.files = _in_folder(source, read, grouped)
    if source.format == "classes":
        images, source.image_files = source.image_files, _without_papers(path, source.image_files)
        others += map(Path, sorted(set(images) - set(source.image_files)))
    source.other_files = others


def _follow(source: Source) -> None:
    """Take the truth files that a METS file lists, if it lists any."""
    with inputs.blaming(source.path):
        listing = mets.Mets.read(source, source.path)
    listed = (file for group in listing.groups.values() for file in group if not is_image_name(file))
    files = [source.folder / os.path.relpath(file, source.folder) for file in listed]
    source.format = ""
    found = _arranged(source, [listing], _candidates(files, source)[0], listed_only=True)
    if not found and not listing.has_images:
        raise CurateError(f"{source.path} lists no images, PAGE, ALTO or hOCR files that are here. Nothing is fetched.")
    source.format, source.files = next(iter(found.items()), ("mets", source.files))


def _arranged(source: Source, listings: list[mets.Mets], found: mets.Found, listed_only: bool = False) -> mets.Found:
    try:
        return mets.arranged(source, listings, found, listed_only=listed_only)
    except mets.SeveralGroups as error:
        commands = [
            f"curate import {shlex.quote(os.path.commonpath([file.parent for file in files]))} `format={name!r}`"
            f"  # the file group {group}"
            for group, (name, files) in error.groups.items()
        ]
        raise _ambiguous(source.path, commands) from None


def _by_mets(source: Source, found: mets.Found) -> mets.Found:
    """A METS file stays among what was found only if nothing else was, and it lists images."""
    own, listings = found.pop("mets", []), {}
    for file in own or (mets.beside_or_above(source.path) if found.keys() & set(mets.LAYOUTS) else ()):
        try:
            listings[file] = mets.Mets.read(source, file)
        except inputs.Malformed as error:
            source.notes[f"{file.name} was not used"] = str(error)
    if found := _arranged(source, list(listings.values()), found):
        source.companions.update(listings if source.pages else ())
        return found
    pictured = [file for file, listing in listings.items() if listing.has_images]
    return {"mets": pictured} if pictured else {}


def _without_companions(source: Source, found: mets.Found) -> mets.Found:
    for name, files in found.items():
        if source.format in ("", name):
            source.companions.update(own for file in files for own in registry()[name].companions(file))
    kept = {name: [file for file in files if file not in source.companions] for name, files in found.items()}
    return {name: files for name, files in kept.items() if files}


def _in_folder(source: Source, others: list[Path], grouped: bool) -> tuple[str, list[Path]]:
    source.format = "" if source.format == "mets" else source.format
    path, images, format = source.path, source.image_files, source.format or None
    found, doubtful = _candidates(others, source)
    found = _by_mets(source, _without_companions(source, found))
    images_alone = found.pop("mets", None)
    stems = source.predicted or (set(map(stem, images)) if others else set())
    texts = [file for file in others if file.suffix.lower() == ".txt"]
    paired = [file for file in texts if stem(file.stem) in stems or not (stems or icdar.PREFIX.match(file.name))]
    if source.predicted:
        tagged = (file for file in texts if named_after(file.stem, stems) and not icdar.PREFIX.match(file.name))
        paired = sorted({*paired, *tagged})
    if source.predicted and (2 * len(paired) >= len(texts) or not found):
        paired = [file for file in texts if stem(file.stem) in stems or not icdar.PREFIX.match(file.name)]
    if format is None and stems and len(paired) >= min(2, len(stems)):
        found = _without_lookalikes(found, paired)
    # As truth, plain text files named after images are transcriptions only if the user says so.
    if format == "gt-txt" or (not format and not found and paired and source.predicted is not None):
        return "gt-txt", _some(found.get("gt-txt", paired), path, "text files", others)
    if format is None:
        choices = [(name, group) for name, files in found.items() for group in _together(name, files)]
        if not choices and source.predicted is not None and any(icdar.PREFIX.match(file.name) for file in texts):
            choices = [("icdar2015", [])]  # The engine found nothing on any image.
        if not choices:
            _refuse_unread(doubtful)
            if paired:
                start = f"curate import {shlex.quote(str(path))}"
                choice = (
                    f"{start} `format='gt-txt'`  # each .txt file holds the text of the image that it is named after"
                )
                raise _ambiguous(path, [choice, *[f"{start} `format='images'`  # the images alone"] * bool(images)])
            if images_alone:
                return "mets", images_alone
            return _kind_of_image_folder(path, _some(images, path, "truth files or images", others), grouped), []
        if len(choices) > 1:
            raise _ambiguous(path, [_command(path, name, files) for name, files in choices])
        format = choices[0][0]
    files, about = found.get(format, []), registry()[format]
    if about.files == "each image":
        # A damaged or empty file among its kin is theirs: it must be read or reported, never passed over.
        suffixes = {file.suffix.lower() for file in files} or {about.suffixes[0]}
        kin = [file for file in doubtful if file.suffix.lower() in suffixes and about.owns(file, stems)]
        files = [*files, *kin] if source.pages else sorted([*files, *kin])
    elif len(groups := _together(format, files)) > 1:
        raise _ambiguous(path, [_command(path, format, group) for group in groups])
    return format, _some(files, path, f"files of {about.title}", others)


def _without_lookalikes(found: dict[str, list[Path]], paired: list[Path]) -> dict[str, list[Path]]:
    """A transcription may look like a list or a box, as `75001 France` and `10, 42, 68, 53` do.

    A file that is named after an image is no list of others, and is a file of boxes only if most of its like are.
    """
    written = {file for file in paired if zips.size_of(file)}
    kept = {}
    for name, files in found.items():
        about = registry()[name]
        outvoted = about.files != "each image" or 2 * len(written.intersection(files)) < len(written)
        kept[name] = [file for file in files if not (about.sign > Sign.SIGNATURE and outvoted and file in written)]
    return {name: files for name, files in kept.items() if files}


def format_of(path: Path, source: Source | None = None) -> str | None:
    """None for a file that is no truth file; empty for one that may be, but whose start does not show it."""
    head = Head(path, source)
    if pylaia.is_tokenized(head):
        # Its lines also have the shape of other lists, which are surer than PyLaia's untokenized ones.
        return "pylaia"
    return next((name for name, format in registry().items() if format.recognizes(head)), None if head.root else "")


def _refuse_archive(path: Path) -> None:
    if path.suffix.lower() in (*_ARCHIVES, ".zip"):
        raise inputs.Malformed("it is an archive. Unpack it, and give the folder or the file that comes out")
    if path.suffix.lower() in _OTHER_SCANS:
        raise inputs.Malformed(f"curate does not read {path.suffix.lower()} scans. Convert them to PNG, JPEG or TIFF")


def _by_suffix(path: Path) -> str:
    if path.suffix.lower() == ".txt" and icdar.PREFIX.match(path.name):
        return "icdar2015"
    if path.suffix.lower() == ".json":
        inputs.parse_json(inputs.read_text(path))
    if not zips.size_of(path):
        raise inputs.Malformed("the file is empty")
    raise inputs.Malformed(
        f"curate does not recognize its format. If it is one of these, give `format=`: {', '.join(sorted(registry()))}"
    )


def _candidates(files: list[Path], source: Source) -> tuple[dict[str, list[Path]], list[Path]]:
    found: dict[str, list[Path]] = {}
    doubtful, suffixes = [], {suffix for format in registry().values() for suffix in format.suffixes}
    for file in files:
        if file.suffix.lower() in suffixes and file.name != manifest.NAME and zips.is_file(file):
            with inputs.blaming(file):
                format = format_of(file, source)
            if format == "" or (format == "table" and not _names_items(file)):
                doubtful.append(file)
            elif format:
                found.setdefault(format, []).append(file)
    return found, doubtful


def _names_items(path: Path) -> bool:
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
                "or take the images alone with `format='images'` or `format='classes'`."
            )


def _together(format: str, files: list[Path]) -> list[list[Path]]:
    """The sets of files that make one data set. Lists go together only if they are its parts: train, val, test."""

    def unparted(file: Path) -> str:
        return re.sub(rf"(?<![a-z])({PART.pattern})(?![a-z])", "", str(file), flags=re.IGNORECASE)

    if registry()[format].files == "each image" or registry()[format].sign == Sign.NAME:
        return [files]
    groups: dict[str, list[Path]] = {}
    for file in files:
        export = next((folder for folder in file.parents[:2] if zips.is_file(folder / manifest.NAME)), None)
        groups.setdefault(str(export) if export else unparted(file), []).append(file)
    return list(groups.values())


def _kind_of_image_folder(folder: Path, images: list[str], grouped: bool) -> str:
    one_of_each = {image.rpartition(os.sep)[0]: image for image in _without_papers(folder, images)}
    nests = {tuple(class_folders(name)) for name in relative_names(folder, list(one_of_each.values()))}
    firsts = {nest[0] for nest in nests if nest}
    if zips.is_file(folder / manifest.NAME) and firsts:
        return "classes"
    if grouped or len(firsts) < 2 or all(map(PART.fullmatch, firsts)):
        return "images"
    if all(len(nest) == 1 for nest in nests) and not any(map(_NOT_CLASSES.fullmatch, firsts)):
        return "classes"
    start = f"curate import {shlex.quote(str(folder))}"
    raise _ambiguous(
        folder,
        [
            f"{start} `format='classes'`  # each folder is a label",
            f"{start} `format='images'` `patterns={{'writer': '^([^/]+)/'}}`  # each folder is a writer",
            f"{start} `format='images'`  # the folders mean nothing",
        ],
    )


def _without_papers(folder: Path, images: list[str]) -> list[str]:
    """A PDF that lies above the classes' folders is about the set, and no member of it."""
    return [image for image in images if image[-4:].lower() != ".pdf" or Path(image).parent != folder]


def _command(folder: Path, format: str, files: list[Path]) -> str:
    about = registry()[format]
    if about.files != "each image":
        return " && ".join(f"curate import {shlex.quote(str(file))}" for file in files) + f"  # {about.title}"
    return f"curate import {shlex.quote(str(folder))} `format={format!r}`  # {len(files):,} of {about.title}"


def _ambiguous(folder: Path, commands: list[str]) -> Ambiguous:
    more = [f"and {len(commands) - CHOICES_SHOWN:,} more"] if len(commands) > CHOICES_SHOWN else []
    listed = "".join(f"\n  {line}" for line in [*commands[:CHOICES_SHOWN], *more])
    return Ambiguous(f"{folder} can be read in more than one way. Choose:{listed}")


def _some(files: list[T], folder: Path, what: str, others: list[Path]) -> list[T]:
    if not files:
        held = f" It holds {', '.join(by_kind(others))}." if others else ""
        packed = " Unpack the archives first." * any(file.suffix.lower() in _ARCHIVES for file in others)
        if zipped := [file for file in others if file.suffix.lower() == ".zip"]:
            inner = zips.is_zipped(folder)
            packed = " Unpack it to reach the zips in it." if inner else f" Name a zip itself, such as {zipped[0]}."
        raise CurateError(f"{folder} holds no {what}.{held}{packed}")
    return files
