"""An import's files by kind, with each zip's members in its place."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from enum import Enum, auto
from functools import partial
from zipfile import ZipFile, ZipInfo

from django.utils.translation import gettext as _

from acumark import images
from acumark.errors import Refusal, Skip
from acumark.formats import dicom, masks, sheets, video, zips
from datasets.importing.files import File, as_text, clean_name, is_clutter
from projects.jobs.progress import Progress

MAX_ZIP_BYTES = 2**40
MAX_ZIP_EXPANSION = 200
"""Times the zip's own size. Photos barely compress, and tables about tenfold."""
ALWAYS_ALLOWED_BYTES = 2**30
OFFICE_MEMBERS = {"[Content_Types].xml", "mimetype"}
"""Workbooks and other office files are zips too."""


class Kind(Enum):
    PICTURE = auto()
    VIDEO = auto()
    SCAN = auto()
    ZIP = auto()
    DOCUMENT = auto()


class Sorted:
    """Pictures are only counted, and found again when they are needed: there may be any number of them."""

    def __init__(
        self,
        source: Callable[[list[Skip]], Iterable[File]],
        stack: ExitStack,
        skips: list[Skip],
        progress: Progress,
    ) -> None:
        self._source, self._stack = source, stack
        self._archives: dict[tuple[str, str, int], ZipFile] = {}
        self.count = 0
        self.videos: list[File] = []
        self.scans: list[File] = []
        self.documents: list[File] = []
        for file, kind in self._walk(skips):
            progress.advance(0)
            if kind == Kind.PICTURE:
                self.count += 1
            elif kind == Kind.SCAN:
                self.scans.append(file)
            else:
                (self.videos if kind == Kind.VIDEO else self.documents).append(file)

    def pictures(self) -> Iterator[File]:
        return (file for file, kind in self._walk([]) if kind == Kind.PICTURE)

    def _walk(self, skips: list[Skip]) -> Iterator[tuple[File, Kind]]:
        for file in self._source(skips):
            if is_clutter(file.name):
                continue
            if (kind := _kind(file)) != Kind.ZIP:
                yield file, kind
                continue
            try:
                yield from self._unpack(file, skips)
            except Refusal as refusal:
                skips.append(Skip(file.name, str(refusal)))

    def _unpack(self, file: File, skips: list[Skip]) -> Iterator[tuple[File, Kind]]:
        key = file.origin, file.name, file.size
        if key not in self._archives:
            self._archives[key] = self._open(file)
        archive = self._archives[key]
        if file.suffix != ".zip" and not OFFICE_MEMBERS.isdisjoint(archive.NameToInfo):
            yield file, Kind.DOCUMENT
            return
        for member in _members(file, archive):
            if is_clutter(member.name):
                continue
            if member.suffix == ".zip":
                skips.append(Skip(member.name, _("A zip within a zip is not opened. Unpack the outer one.")))
            else:
                yield member, Kind.DOCUMENT if (kind := _kind(member)) == Kind.ZIP else kind

    def _open(self, file: File) -> ZipFile:
        try:
            return self._stack.enter_context(zips.open_zip(self._stack.enter_context(file.open())))
        except OSError as error:
            raise Refusal(_("The file cannot be read ({detail}).").format(detail=error)) from error


def _kind(file: File) -> Kind:
    """A telling suffix spares a look inside. The decoders go by the content in any case."""
    if file.suffix in images.SUFFIXES:
        return Kind.DOCUMENT if masks.is_mask_file(file.name) else Kind.PICTURE
    if file.suffix in (".zip", ".xlsx"):
        return Kind.ZIP if file.suffix == ".zip" else Kind.DOCUMENT
    try:
        with file.opened(MAX_ZIP_BYTES) as stream:
            head = stream.read(dicom.HEAD_BYTES)
    except Refusal:
        head = b""  # reported when it is read
    if dicom.is_dicom(head):
        return Kind.SCAN
    if file.suffix in video.SUFFIXES:
        return Kind.VIDEO
    if images.is_image(head):
        return Kind.PICTURE
    if video.is_video(head):
        return Kind.VIDEO
    if file.suffix in dicom.SUFFIXES:
        return Kind.SCAN
    return Kind.ZIP if head.startswith(sheets.ZIP_SIGNATURE) else Kind.DOCUMENT


def _members(file: File, archive: ZipFile) -> Iterator[File]:
    entries = files_in(archive)
    if sum(entry.file_size for entry in entries) > max(MAX_ZIP_EXPANSION * file.size, ALWAYS_ALLOWED_BYTES):
        raise Refusal(
            _("The zip file unpacks to more than {limit} times its size.").format(limit=MAX_ZIP_EXPANSION)
        )
    origin, names = f"{file.origin}/{file.name}", [clean_name(name) for name in _names(entries)]
    for at in sorted(range(len(entries)), key=names.__getitem__):
        opener = partial(archive.open, entries[at])
        yield File(origin, names[at], entries[at].file_size, opener, stored=file.stored, member=at)


def files_in(archive: ZipFile) -> list[ZipInfo]:
    return [entry for entry in archive.infolist() if not entry.filename.endswith("/")]


def _names(entries: list[ZipInfo]) -> list[str]:
    """Without the UTF-8 flag, names are in the code page of the system that made the zip."""
    flagged = [bool(entry.flag_bits & 0x800) or entry.filename.isascii() for entry in entries]
    # From Python 3.12, `filename` may come from an extra field and hold characters beyond that code page.
    raw = [
        entry.orig_filename.encode("cp437")
        for entry, is_text in zip(entries, flagged, strict=True)
        if not is_text
    ]
    decoded = iter(as_text(b"\n".join(name.replace(b"\n", b" ") for name in raw)).split("\n"))
    return [
        entry.filename if is_text else next(decoded, entry.filename)
        for entry, is_text in zip(entries, flagged, strict=True)
    ]
