import os
import sys
from dataclasses import asdict, replace
from enum import StrEnum, auto
from pathlib import Path
from typing import Annotated, Any

from django.utils.translation import gettext as _
from typer import Argument, Option

from acumark.errors import Refusal, too_large
from acumark.formats import naming
from acumark.rasters import calibration_files
from datasets.importing.options import Options
from projects.jobs.kinds import notes, outcome, worded
from projects.management.base import AcumarkCommand, AsJson, ProjectSlug, find_project, run_here

MAX_MAPPING_BYTES = 2**20


class Facing(StrEnum):
    FRONT = auto()
    BACK = auto()


class Head(StrEnum):
    UP = auto()
    DOWN = auto()
    LEFT = auto()
    RIGHT = auto()


class Command(AcumarkCommand):
    help = (
        "Import images, videos, folders, zips, annotation files and tables. Importing again changes nothing."
    )

    def handle(
        self,
        project: ProjectSlug,
        paths: Annotated[list[Path], Argument(help="Files and folders.", show_default=False)],
        rater: Annotated[
            str, Option(help="The rater, where a file names none; 'folder' for a folder each.")
        ] = "",
        model: Annotated[str, Option(help="Store the points as this model's predictions.")] = "",
        dry_run: Annotated[
            bool, Option("--dry-run", help="Show what would be imported, and store nothing.")
        ] = False,
        mapping: Annotated[
            list[str] | None,
            Option(
                "--map",
                metavar="OLD=NEW",
                help="Rename a point; OLD= leaves it out. Or a file of such lines.",
            ),
        ] = None,
        facing: Annotated[
            Facing | None, Option(help="How the subject is seen, where one label marks both sides.")
        ] = None,
        head: Annotated[Head, Option(help="Where the head points in the image, with --facing.")] = Head.UP,
        subjects: Annotated[
            str,
            Option(metavar="PATTERN", help="Subjects from paths: 'folder', or a pattern like '{subject}_*'."),
        ] = "",
        fps: Annotated[float, Option(help="Frames taken from each second of a video; 0 for none.")] = 1.0,
        hold_undeclared: Annotated[
            bool,
            Option("--hold-undeclared", help="Hold back DICOM ultrasound and screen captures for a look."),
        ] = False,
        intrinsics: Annotated[
            str, Option(metavar="FX,FY,CX,CY", help="For depth maps with no file of their own. Or a file.")
        ] = "",
        depth_unit: Annotated[str, Option(help="One count of a depth map, such as mm, m or 0.25mm.")] = "",
        thermal_unit: Annotated[
            str, Option(metavar="C|K", help="Read 16-bit and float TIFF files as temperatures in this unit.")
        ] = "",
        thermal_scale: Annotated[float | None, Option(help="Degrees per count. Floats need none.")] = None,
        thermal_offset: Annotated[float, Option(help="Degrees at a count of zero.")] = 0.0,
        as_json: AsJson = False,
    ) -> None:
        if missing := [path for path in paths if not path.exists()]:
            raise Refusal(_("There is no file or folder {path}.").format(path=missing[0]))
        row = find_project(project)
        options = Options(
            rater.strip(), model.strip(), _mapping(mapping or []), facing or "", head, subjects, fps
        )
        options = replace(options, hold_undeclared=hold_undeclared)
        options = replace(options, intrinsics=_intrinsics(intrinsics), depth_unit=depth_unit)
        options = replace(
            options, thermal_unit=thermal_unit, thermal_scale=thermal_scale, thermal_offset=thermal_offset
        )
        options.check(row)
        absolute = [
            str(path.resolve() if path.is_dir() else path.parent.resolve() / path.name) for path in paths
        ]
        job = run_here(row, "preview" if dry_run else "import", paths=absolute, **asdict(options))
        result = job.result or {}
        _hint(result, options)
        dry_run &= "outcome" not in result  # a table of cases needs one sentence
        self.finish(result, *(_preview(result) if dry_run else [outcome(job)]), *_maps(result))


def _intrinsics(given: str) -> str:
    return calibration_files.text_of(Path(given)) if os.path.isfile(given) else given  # noqa: PTH113


def _maps(result: dict[str, Any]) -> list[str]:
    message = _(
        "New or changed maps of depth: {depth}. Of temperature: {thermal}. Waiting for a photo: {waiting}."
    )
    if "excluded" in result.get("maps", {}):
        message += " " + _("Thermal images that became their photos' maps, and are excluded: {excluded}.")
    return [message.format(**result["maps"])] if "maps" in result else []


def _mapping(entries: list[str]) -> dict[str, str]:
    mapping: dict[str, str] = {}
    for entry in entries:
        if "=" in entry and not os.path.isfile(entry):  # noqa: PTH113 (Path raises for a long name)
            mapping |= naming.parse_mapping([entry])
            continue
        try:
            with Path(entry).open("rb") as file:
                data = file.read(MAX_MAPPING_BYTES + 1)
        except OSError as error:
            raise Refusal(
                _("“{entry}” is neither OLD=NEW nor a file that can be read.").format(entry=entry)
            ) from error
        if len(data) > MAX_MAPPING_BYTES:
            raise too_large(MAX_MAPPING_BYTES)
        mapping |= naming.read_mapping(data)
    return mapping


def _preview(result: dict[str, Any]) -> list[str]:
    states = {"ignored": _("left out"), "unknown": _("unknown")}
    listed = {
        _("Formats"): [f"{title} ({count})" for title, count in result["formats"].items()],
        _("Raters"): result["raters"],
        _("Models"): result["models"],
    }
    lines = [f"{label}: {', '.join(values)}" for label, values in listed.items() if values]
    lines += [
        f"  {row['name']} -> {' / '.join(row['points']) or states[row['state']]} ({row['count']})"
        for row in result["names"]
    ]
    message = _(
        "Nothing was stored. To add: images {images}, annotations {annotations}, predictions {predictions}."
    )
    revised = [_("Annotations to revise: {revised}.").format(**result)] if result["revised"] else []
    return [
        *lines,
        message.format(**result),
        *revised,
        *(worded([each], result) for each in notes("import", result)),
    ]


def _hint(result: dict[str, Any], options: Options) -> None:
    states = {row["state"] for row in result["names"]}
    if "pair" in states and (result["skipped"] or not options.facing):
        print(
            _(
                "Some labels are placed twice. If they mark both sides, --facing and --head tell left from right. "
                "If they mark two targets, such as two hands, put each one's points in a group."
            ),
            file=sys.stderr,
        )
    if options.facing and any(row["by_position"] for row in result["names"]):
        print(
            _("The scheme names these pairs by position, so --facing was not used for them."), file=sys.stderr
        )
    for example in result["doubtful"]:
        message = _("Check that {file} is about {image}: their file names match, and their folders do not.")
        print(message.format(**example), file=sys.stderr)
    if (result.get("held") or result.get("undeclared")) and not result["dry_run"]:
        print(_("Some medical images may show a patient's name. See `acumark held --help`."), file=sys.stderr)
    if result["ignored"]:
        print(
            _("Columns that were ignored: {names}.").format(names=", ".join(result["ignored"])),
            file=sys.stderr,
        )
    if "unknown" in states:
        print(_("Map an unknown name with --map OLD=NEW, or leave it out with --map OLD=."), file=sys.stderr)
