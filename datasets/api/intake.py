import uuid

from drf_spectacular.utils import extend_schema
from rest_framework import parsers, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from acumark.errors import Refusal
from acumark.formats import naming
from datasets import uploads
from datasets.importing.options import OF_MAPS, Options
from projects.access import Can
from projects.api.base import JobSerializer, ProjectApi


class UploadSerializer(serializers.Serializer):
    upload = serializers.UUIDField(required=False, help_text="To go on with an earlier upload.")
    files = serializers.ListField(
        child=serializers.FileField(allow_empty_file=True), default=list, write_only=True
    )
    paths = serializers.ListField(
        child=serializers.CharField(),
        default=list,
        write_only=True,
        help_text="Each file's path below its folder.",
    )


class ImportSerializer(UploadSerializer):
    rater = serializers.CharField(
        max_length=100,
        allow_blank=True,
        default="",
        help_text="Where a file names none. `folder` takes each file's folder.",
    )
    model = serializers.CharField(
        max_length=100,
        allow_blank=True,
        default="",
        help_text="Store the points as this model's predictions.",
    )
    map = serializers.ListField(
        child=serializers.CharField(),
        default=list,
        help_text="OLD=NEW renames a point, and OLD= leaves it out.",
    )
    facing = serializers.ChoiceField(
        naming.FACINGS,
        allow_blank=True,
        default="",
        help_text="Where one label marks both sides of the body.",
    )
    head = serializers.ChoiceField(
        list(naming.HEADS), default="up", help_text="Where the head points in the image."
    )
    subjects = serializers.CharField(
        allow_blank=True,
        default="",
        help_text="Subjects from paths: `folder`, or a pattern like `{subject}_*`.",
    )
    fps = serializers.FloatField(
        default=1.0, help_text="Frames taken from each second of a video; 0 for none."
    )
    folder = serializers.CharField(
        max_length=255,
        allow_blank=True,
        default="",
        help_text="The name of the folder that the paths lie below.",
    )
    hold_undeclared = serializers.BooleanField(
        default=False, help_text="Hold back DICOM ultrasound and screen captures that may show text."
    )
    intrinsics = serializers.CharField(
        max_length=20_000,
        allow_blank=True,
        default="",
        help_text="For depth maps with no file of their own: `fx, fy, cx, cy`, or the text of such a file.",
    )
    depth_unit = serializers.CharField(
        max_length=30, allow_blank=True, default="", help_text="One count of a depth map, such as `0.25 mm`."
    )
    thermal_unit = serializers.ChoiceField(
        ["C", "K"],
        allow_blank=True,
        default="",
        help_text="Read 16-bit and float TIFF files as temperatures.",
    )
    thermal_scale = serializers.FloatField(
        allow_null=True, default=None, help_text="Degrees per count. Floats need none."
    )
    thermal_offset = serializers.FloatField(default=0.0, help_text="Degrees at a count of zero.")
    dry_run = serializers.BooleanField(
        default=False, help_text="Store nothing. To import after all, send the `upload` of the job's result."
    )
    preview = serializers.BooleanField(
        default=False,
        help_text="A dry run if the files hold annotations, maps, or DICOM that may show text without saying so. "
        "If not, the import is this job, or the one whose id its result gives as `started`.",
    )


class Uploads(ProjectApi):
    serializer_class = UploadSerializer
    parser_classes = [parsers.MultiPartParser]
    to_write = Can.PREDICT

    @extend_schema(summary="Send part of a large import, up to 200 files", responses={201: UploadSerializer})
    def post(self, request: Request, slug: str) -> Response:
        return self.show({"upload": uploads.receive(self.viewer, **self.valid(UploadSerializer))}, 201)


class OneUpload(ProjectApi):
    to_write = Can.PREDICT

    @extend_schema(summary="Discard an upload that is not to be imported", responses={204: None})
    def delete(self, request: Request, slug: str, upload: uuid.UUID) -> Response:
        uploads.withdraw(self.viewer, upload)
        return Response(status=204)


class Imports(ProjectApi):
    to_write = Can.PREDICT

    @extend_schema(
        summary="Import images, videos, zips, annotations and tables; model teams send predictions",
        request=ImportSerializer,
        responses={202: JobSerializer},
    )
    def post(self, request: Request, slug: str) -> Response:
        given = self.valid(ImportSerializer)
        chosen = {
            name: given[name] for name in ("rater", "model", "facing", "head", "subjects", "fps", "folder")
        }
        chosen |= {name: given[name] for name in OF_MAPS}
        options = Options(
            mapping=naming.parse_mapping(given["map"]), hold_undeclared=given["hold_undeclared"], **chosen
        )
        preview = uploads.IF_ANNOTATIONS if given["preview"] else uploads.NEVER
        upload = uploads.receive(self.viewer, given["files"], given["paths"], given.get("upload"))
        try:
            job = uploads.start_import(
                self.viewer, upload, options, uploads.ALWAYS if given["dry_run"] else preview
            )
        except Refusal:
            if "upload" not in given:  # the caller never learnt its id
                uploads.discard(self.project, upload)
            raise
        return self.accepted(job)
