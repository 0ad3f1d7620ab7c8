import uuid

import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("annotate", "0001_initial"),
        ("projects", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Task",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("round", models.PositiveSmallIntegerField(default=1)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "A hidden repeat that is not handed out yet"),
                            ("open", "Open"),
                            ("submitted", "Submitted"),
                            ("skipped", "Skipped"),
                        ],
                        default="open",
                        max_length=10,
                    ),
                ),
                (
                    "since",
                    models.DateTimeField(
                        help_text="When it entered its state; for a repeat that waits, when it is due."
                    ),
                ),
                (
                    "leased_until",
                    models.DateTimeField(
                        help_text="Once submitted: until when it can be corrected.", null=True
                    ),
                ),
                (
                    "proposal",
                    models.BinaryField(help_text="As shown, whatever becomes of the prediction.", null=True),
                ),
                (
                    "proposed_regions",
                    models.JSONField(help_text="The proposal's outlines, as shown.", null=True),
                ),
                (
                    "doubtful",
                    models.JSONField(default=list, help_text="The proposed points that want a look."),
                ),
                (
                    "carried",
                    models.JSONField(
                        help_text="The marks carried over from the rater's own, as shown.", null=True
                    ),
                ),
                (
                    "anchors",
                    models.JSONField(
                        default=list, help_text="The points from which others follow, if any may."
                    ),
                ),
                ("revision", models.PositiveIntegerField(default=0)),
                ("practice", models.BooleanField(default=False)),
                (
                    "request",
                    models.JSONField(
                        help_text="The points and the note with which a reviewer sent it back.", null=True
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
                (
                    "target",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tasks",
                        to="projects.target",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Limits",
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
                (
                    "shares",
                    models.JSONField(
                        help_text="By point, a share of the normalising length; by region, 1 - Dice."
                    ),
                ),
                ("settings", models.JSONField(help_text="Those of the project that the run depended on.")),
                (
                    "based_on",
                    models.PositiveIntegerField(help_text="How many targets had been rated more than once."),
                ),
                (
                    "updates",
                    models.PositiveIntegerField(help_text="How many such targets were updated since."),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Predictor",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100)),
                (
                    "file",
                    models.CharField(blank=True, help_text="Empty for an outside model.", max_length=200),
                ),
                ("sha256", models.CharField(blank=True, help_text="Of that file.", max_length=64)),
                (
                    "key",
                    models.CharField(
                        blank=True, help_text="Of its training's settings and data.", max_length=64
                    ),
                ),
                (
                    "held_out_error",
                    models.FloatField(help_text="As a share of the normalising length.", null=True),
                ),
                ("training", models.JSONField(help_text="What `train` reported.", null=True)),
                (
                    "named",
                    models.BooleanField(
                        default=False, help_text="Asked for by name, so kept even if it lost."
                    ),
                ),
                (
                    "by_team",
                    models.BooleanField(default=False, help_text="An outside model that a model team sent."),
                ),
                ("created", models.DateTimeField(auto_now_add=True)),
                ("predicted", models.DateTimeField(help_text="When it last stored predictions.", null=True)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="predictors",
                        to="projects.project",
                    ),
                ),
                (
                    "scheme_version",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.RESTRICT,
                        related_name="+",
                        to="projects.schemeversion",
                    ),
                ),
                (
                    "subjects",
                    models.ManyToManyField(
                        help_text="Those that it was trained on.", related_name="+", to="projects.subject"
                    ),
                ),
                ("trained_on", models.ManyToManyField(related_name="+", to="projects.target")),
            ],
        ),
        migrations.CreateModel(
            name="Rater",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=150)),
                (
                    "cursor",
                    models.BigIntegerField(
                        default=0, help_text="The last target handed out; the queue goes on from it."
                    ),
                ),
                (
                    "cursor_priority",
                    models.PositiveSmallIntegerField(
                        blank=True,
                        help_text="That target's, where the uncertain come first. Null: from the top.",
                        null=True,
                    ),
                ),
                ("group", models.CharField(default="experts", max_length=50, verbose_name="group")),
                (
                    "excluded",
                    models.BooleanField(
                        default=False, help_text="Their annotations stay, and count for nothing."
                    ),
                ),
                (
                    "qualified",
                    models.BooleanField(
                        blank=True,
                        help_text="False during practice; null before their first task.",
                        null=True,
                    ),
                ),
                ("submitted", models.PositiveIntegerField(default=0)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="projects.project"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Report",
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
                ("content", models.JSONField()),
                (
                    "file",
                    models.CharField(
                        help_text="Every pair's distances, from which images are ranked.", max_length=200
                    ),
                ),
                (
                    "inputs",
                    models.JSONField(help_text="Differs from the project's once the report is out of date."),
                ),
                ("created", models.DateTimeField(auto_now=True)),
            ],
        ),
        migrations.AddField(
            model_name="annotation",
            name="scheme_version",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.RESTRICT,
                related_name="+",
                to="projects.schemeversion",
            ),
        ),
        migrations.AddField(
            model_name="annotation",
            name="target",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="annotations",
                to="projects.target",
            ),
        ),
        migrations.CreateModel(
            name="Carry",
            fields=[
                ("points", models.BinaryField()),
                (
                    "regions",
                    models.JSONField(
                        help_text="By name, rings of x, y, x, y... Null if none was asked.", null=True
                    ),
                ),
                (
                    "target",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="carried_to",
                        serialize=False,
                        to="projects.target",
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("sure", "Carried"),
                            ("approved", "Approved"),
                            ("doubtful", "Doubtful"),
                            ("failed", "The photos do not match"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "doubtful",
                    models.JSONField(
                        default=list, help_text="The names of the points and regions to look at."
                    ),
                ),
                ("basis", models.BinaryField(help_text="The points of the consensus that was carried.")),
                (
                    "merged",
                    models.PositiveIntegerField(help_text="The source's count of changes in that consensus."),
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
                (
                    "source",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="carried_from",
                        to="projects.target",
                    ),
                ),
                (
                    "twin",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="carries",
                        to="projects.twin",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Decision",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("point", models.CharField(max_length=100)),
                (
                    "action",
                    models.CharField(
                        choices=[
                            ("accept", "Accept"),
                            ("pick", "Pick"),
                            ("drop", "Drop"),
                            ("place", "Place"),
                        ],
                        max_length=10,
                    ),
                ),
                ("x", models.FloatField(null=True)),
                ("y", models.FloatField(null=True)),
                ("visibility", models.SmallIntegerField()),
                (
                    "rings",
                    models.JSONField(help_text="The outline of a region; null for a point.", null=True),
                ),
                ("raters", models.JSONField(help_text="The ids of those whose marks make up the result.")),
                ("basis", models.TextField(help_text="Names the annotations that the reviewer saw.")),
                ("current", models.BooleanField(default=True)),
                ("created", models.DateTimeField(auto_now_add=True)),
                (
                    "target",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="decisions",
                        to="projects.target",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Draft",
            fields=[
                (
                    "task",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="draft",
                        serialize=False,
                        to="annotate.task",
                    ),
                ),
                ("content", models.JSONField()),
            ],
        ),
        migrations.CreateModel(
            name="Gold",
            fields=[
                ("points", models.BinaryField()),
                (
                    "regions",
                    models.JSONField(
                        help_text="By name, rings of x, y, x, y... Null if none was asked.", null=True
                    ),
                ),
                (
                    "target",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="gold",
                        serialize=False,
                        to="projects.target",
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
            options={
                "abstract": False,
            },
        ),
        migrations.AddField(
            model_name="task",
            name="predictor",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="annotate.predictor",
            ),
        ),
        migrations.CreateModel(
            name="Preannotation",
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
                (
                    "pinned",
                    models.BooleanField(default=False, help_text="A manager chose `shown`, so it stays."),
                ),
                (
                    "learned_from",
                    models.PositiveIntegerField(default=0, help_text="Settled targets at the last training."),
                ),
                (
                    "last_target",
                    models.BigIntegerField(default=0, help_text="Later targets still lack proposals."),
                ),
                (
                    "seen_by_deleted",
                    models.JSONField(
                        default=dict,
                        help_text="By name, the ids of the images that deleted locators were trained on.",
                    ),
                ),
                (
                    "locator",
                    models.ForeignKey(
                        help_text="The one in use: the best so far.",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="annotate.predictor",
                    ),
                ),
                (
                    "shown",
                    models.ForeignKey(
                        help_text="Whose predictions experts see.",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="annotate.predictor",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="task",
            name="rater",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="tasks",
                to="annotate.rater",
            ),
        ),
        migrations.AddField(
            model_name="annotation",
            name="rater",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.RESTRICT,
                related_name="annotations",
                to="annotate.rater",
            ),
        ),
        migrations.CreateModel(
            name="Consensus",
            fields=[
                ("points", models.BinaryField()),
                (
                    "regions",
                    models.JSONField(
                        help_text="By name, rings of x, y, x, y... Null if none was asked.", null=True
                    ),
                ),
                (
                    "target",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="consensus",
                        serialize=False,
                        to="projects.target",
                    ),
                ),
                ("raters", models.JSONField(help_text="The ids of the raters who were counted.")),
                (
                    "parts",
                    models.BinaryField(
                        help_text="For each of those raters and each point, then each region, what became of the mark."
                    ),
                ),
                ("excluded_raters", models.JSONField(help_text="The ids of those whom a manager excluded.")),
                (
                    "disputes",
                    models.JSONField(
                        help_text="By point or region: severity, majority, decided and outdated."
                    ),
                ),
                ("disputed", models.BooleanField()),
                ("unsettled", models.BooleanField(help_text="Releases leave it out.")),
                ("sent_back", models.BooleanField()),
                ("to_review", models.BooleanField()),
                ("severity", models.FloatField(help_text="Of its worst dispute.")),
                (
                    "spread",
                    models.FloatField(
                        help_text="The raters' mean distance over the normalising length.", null=True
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
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("to_review", True)),
                        fields=["-unsettled", "-severity", "target"],
                        name="worst_first",
                    ),
                    models.Index(
                        condition=models.Q(("sent_back", True)),
                        fields=["-unsettled", "-severity"],
                        name="sent_back",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Note",
            fields=[
                (
                    "task",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="note",
                        serialize=False,
                        to="annotate.task",
                    ),
                ),
                ("text", models.TextField()),
                ("created", models.DateTimeField(auto_now=True, db_index=True)),
                (
                    "target",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="notes",
                        to="projects.target",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Trial",
            fields=[
                ("points", models.BinaryField()),
                (
                    "regions",
                    models.JSONField(
                        help_text="By name, rings of x, y, x, y... Null if none was asked.", null=True
                    ),
                ),
                (
                    "task",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="trial",
                        serialize=False,
                        to="annotate.task",
                    ),
                ),
                ("truth", models.BinaryField()),
                ("true_regions", models.JSONField(null=True)),
                (
                    "error",
                    models.FloatField(help_text="The mean, as a share of the normalising length.", null=True),
                ),
                ("passed", models.BooleanField()),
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
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Prediction",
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
                ("confidence", models.JSONField(help_text="By point name.", null=True)),
                (
                    "doubt",
                    models.PositiveSmallIntegerField(
                        default=0, help_text="From 0 to 99: how unsure or unusual."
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
                (
                    "target",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="predictions",
                        to="projects.target",
                    ),
                ),
                (
                    "predictor",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="predictions",
                        to="annotate.predictor",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["predictor", "target"], name="predictions_in_order")],
                "constraints": [
                    models.UniqueConstraint(fields=("target", "predictor"), name="one_prediction_each")
                ],
            },
        ),
        migrations.CreateModel(
            name="Decline",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "target",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="declines",
                        to="projects.target",
                    ),
                ),
                (
                    "predictor",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="declines",
                        to="annotate.predictor",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("target", "predictor"), name="one_decline_each")
                ],
            },
        ),
        migrations.AddIndex(
            model_name="task",
            index=models.Index(fields=["rater", "state", "since"], name="tasks_of_a_rater"),
        ),
        migrations.AddConstraint(
            model_name="task",
            constraint=models.UniqueConstraint(
                fields=("target", "rater", "round"), name="one_task_per_round"
            ),
        ),
        migrations.AddConstraint(
            model_name="rater",
            constraint=models.UniqueConstraint(fields=("project", "name"), name="rater_names"),
        ),
        migrations.AddConstraint(
            model_name="rater",
            constraint=models.UniqueConstraint(fields=("project", "user"), name="one_rater_per_user"),
        ),
        migrations.AddIndex(
            model_name="annotation",
            index=models.Index(fields=["rater", "current"], name="annotations_of_a_rater"),
        ),
        migrations.AddConstraint(
            model_name="annotation",
            constraint=models.UniqueConstraint(
                fields=("target", "rater", "round", "revision"), name="one_row_per_revision"
            ),
        ),
    ]
