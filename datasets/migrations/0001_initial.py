import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("projects", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Comparison",
            fields=[
                (
                    "image",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="comparison",
                        serialize=False,
                        to="projects.image",
                    ),
                ),
                (
                    "closest",
                    models.FloatField(help_text="Its best score against an earlier image.", null=True),
                ),
                (
                    "threshold",
                    models.FloatField(help_text="That at which all its pairs were last searched.", null=True),
                ),
                (
                    "copy_set",
                    models.BigIntegerField(
                        db_index=True, help_text="Shared by images that are copies of each other.", null=True
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="CopyThreshold",
            fields=[
                (
                    "project",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="projects.project",
                    ),
                ),
                ("value", models.FloatField()),
            ],
        ),
        migrations.CreateModel(
            name="Fingerprint",
            fields=[
                (
                    "image",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="fingerprint",
                        serialize=False,
                        to="projects.image",
                    ),
                ),
                ("blur", models.FloatField(db_index=True, help_text="The width of its edges.")),
                ("pixels", models.BinaryField(help_text="The small grey picture on which SSIM is measured.")),
            ],
        ),
        migrations.CreateModel(
            name="ReleaseItem",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("points", models.BinaryField()),
                (
                    "regions",
                    models.JSONField(
                        help_text="By name, rings of x, y, x, y... Null if none was asked.", null=True
                    ),
                ),
                ("name", models.CharField(help_text="The image's, as it was then.", max_length=520)),
                (
                    "attributes",
                    models.JSONField(
                        default=dict, help_text="The image's and its subject's, as they were then."
                    ),
                ),
                ("split", models.CharField(max_length=10)),
                (
                    "fold",
                    models.PositiveSmallIntegerField(help_text="From 1, in a release with folds.", null=True),
                ),
                ("subject", models.CharField(blank=True, max_length=100)),
                ("label", models.CharField(max_length=100)),
                ("box", models.JSONField(null=True)),
                ("side", models.CharField(blank=True, max_length=5)),
                ("mm_per_px", models.JSONField(null=True)),
                (
                    "layers",
                    models.JSONField(
                        help_text="The image's depth and thermal maps, as they were then.", null=True
                    ),
                ),
                (
                    "image",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT, related_name="+", to="projects.image"
                    ),
                ),
                (
                    "scheme_version",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="projects.schemeversion",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ProjectCamera",
            fields=[
                (
                    "project",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="projects.project",
                    ),
                ),
                ("calibration", models.JSONField()),
            ],
        ),
        migrations.CreateModel(
            name="Release",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("version", models.PositiveIntegerField()),
                ("checksum", models.CharField(max_length=64)),
                ("sigmas", models.JSONField()),
                ("facts", models.JSONField(help_text="How it was made, its counts, and what was left out.")),
                ("created", models.DateTimeField(auto_now_add=True)),
                (
                    "revoked",
                    models.DateTimeField(
                        help_text="When someone in it withdrew. It has lost their items.", null=True
                    ),
                ),
                (
                    "job",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="projects.job",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="releases",
                        to="projects.project",
                    ),
                ),
                (
                    "scheme_version",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="projects.schemeversion",
                    ),
                ),
            ],
            options={
                "ordering": ["-version"],
            },
        ),
        migrations.CreateModel(
            name="ItemLandmarks",
            fields=[
                (
                    "item",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="datasets.releaseitem",
                    ),
                ),
                ("body", models.CharField(max_length=10)),
                (
                    "points",
                    models.BinaryField(help_text="In the body's usual order. Empty where nothing was found."),
                ),
                ("side", models.CharField(blank=True, max_length=5)),
            ],
        ),
        migrations.AddField(
            model_name="releaseitem",
            name="release",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="items",
                to="datasets.release",
            ),
        ),
        migrations.CreateModel(
            name="Export",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "source",
                    models.CharField(
                        choices=[
                            ("release", "A release"),
                            ("consensus", "The current consensus"),
                            ("annotations", "Every rater's points"),
                            ("predictions", "A model's predictions"),
                        ],
                        max_length=20,
                    ),
                ),
                ("format", models.CharField(max_length=20)),
                ("opaque", models.BooleanField(help_text="Images and subjects carry meaningless names.")),
                (
                    "options",
                    models.JSONField(default=dict, help_text="As `ExportOptions.to_dict` gives them."),
                ),
                ("key", models.CharField(help_text="The hash of the options.", max_length=64)),
                (
                    "facts",
                    models.JSONField(
                        default=dict, help_text="Its counts, and the targets that were left out."
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                ("path", models.CharField(max_length=200)),
                ("size", models.BigIntegerField()),
                ("created", models.DateTimeField(auto_now_add=True)),
                ("asked", models.DateTimeField(auto_now_add=True, help_text="When it was last asked for.")),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="exports",
                        to="projects.project",
                    ),
                ),
                (
                    "release",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="exports",
                        to="datasets.release",
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="ExpertError",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("split", models.CharField(max_length=10)),
                ("figures", models.JSONField()),
                (
                    "release",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="expert_errors",
                        to="datasets.release",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Evaluation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("split", models.CharField(max_length=10)),
                ("name", models.CharField(max_length=110)),
                ("figures", models.JSONField(help_text="Those for all points together.")),
                ("details", models.JSONField(help_text="By point and by attribute, and the worst targets.")),
                ("errors", models.BinaryField(help_text="Each point's error, for paired tests.")),
                (
                    "seen_subjects",
                    models.PositiveIntegerField(default=0, help_text="Scored ones that it was trained on."),
                ),
                (
                    "declared_seen",
                    models.BooleanField(default=False, help_text="Its sender says that there are some."),
                ),
                (
                    "seconds",
                    models.FloatField(help_text="For one target, where a locator was run here.", null=True),
                ),
                ("size", models.BigIntegerField(help_text="Of that locator's file, in bytes.", null=True)),
                ("created", models.DateTimeField(auto_now_add=True)),
                (
                    "job",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="projects.job",
                    ),
                ),
                (
                    "sender",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "release",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="evaluations",
                        to="datasets.release",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="SimilarPair",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("score", models.FloatField()),
                ("mirrored", models.BooleanField(default=False)),
                ("warp", models.JSONField(null=True)),
                (
                    "is_copy",
                    models.BooleanField(
                        default=False, help_text="Null while it awaits the finer look.", null=True
                    ),
                ),
                (
                    "first",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="projects.image",
                    ),
                ),
                (
                    "second",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="projects.image"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="UploadedFile",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("upload", models.UUIDField(db_index=True)),
                ("name", models.TextField()),
                ("path", models.CharField(max_length=200, unique=True)),
                ("size", models.BigIntegerField()),
                ("created", models.DateTimeField(auto_now_add=True)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="projects.project"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="WaitingMap",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=500)),
                (
                    "folder",
                    models.CharField(
                        blank=True, help_text="The imported folder that it lay below.", max_length=255
                    ),
                ),
                ("file", models.CharField(max_length=200)),
                ("sha256", models.CharField(max_length=64)),
                ("size", models.PositiveBigIntegerField()),
                ("calibration", models.JSONField(help_text="What came with it.")),
                ("created", models.DateTimeField(auto_now_add=True)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="waiting_maps",
                        to="projects.project",
                    ),
                ),
            ],
        ),
        migrations.AddIndex(
            model_name="releaseitem",
            index=models.Index(fields=["release", "split", "image"], name="release_order"),
        ),
        migrations.AddIndex(
            model_name="releaseitem",
            index=models.Index(fields=["release", "subject"], name="release_subjects"),
        ),
        migrations.AddConstraint(
            model_name="release",
            constraint=models.UniqueConstraint(fields=("project", "version"), name="release_numbers"),
        ),
        migrations.AddConstraint(
            model_name="experterror",
            constraint=models.UniqueConstraint(fields=("release", "split"), name="one_bar_per_split"),
        ),
        migrations.AddConstraint(
            model_name="similarpair",
            constraint=models.UniqueConstraint(fields=("first", "second"), name="pairs_once"),
        ),
    ]
