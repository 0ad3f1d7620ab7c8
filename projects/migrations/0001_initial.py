import uuid

import django.contrib.auth.models
import django.contrib.auth.validators
import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import projects.models.projects


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("auth", "0012_alter_user_first_name_max_length"),
    ]

    operations = [
        migrations.CreateModel(
            name="CopyGroup",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Failure",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(db_index=True, help_text="What it counts against.", max_length=100)),
                ("expires", models.DateTimeField(db_index=True)),
            ],
        ),
        migrations.CreateModel(
            name="Image",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("sha256", models.CharField(max_length=64)),
                ("name", models.CharField(max_length=520)),
                ("format", models.CharField(max_length=10)),
                (
                    "width",
                    models.PositiveIntegerField(help_text="Of the upright image, like every coordinate."),
                ),
                ("height", models.PositiveIntegerField()),
                ("attributes", models.JSONField(blank=True, default=dict)),
                (
                    "frame",
                    models.PositiveIntegerField(
                        blank=True, help_text="Its number in a video, from 0.", null=True
                    ),
                ),
                (
                    "mm_per_px_x",
                    models.FloatField(
                        blank=True,
                        null=True,
                        validators=[projects.models.projects.validate_scale],
                        verbose_name="millimetres per pixel",
                    ),
                ),
                ("mm_per_px_y", models.FloatField(blank=True, null=True)),
                (
                    "layers",
                    models.CharField(
                        blank=True,
                        db_default="",
                        default="",
                        help_text="The kinds of its companions.",
                        max_length=40,
                    ),
                ),
                ("excluded", models.BooleanField(default=False)),
                (
                    "excluded_as_copy",
                    models.BooleanField(default=False, help_text="So that one click can undo just that."),
                ),
                (
                    "split",
                    models.CharField(
                        blank=True, help_text="Set by the first release, and kept.", max_length=10
                    ),
                ),
                (
                    "copy_group",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="images",
                        to="projects.copygroup",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Project",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("images", "Points on images"),
                            ("prescriptions", "Prescriptions for symptoms"),
                        ],
                        default="images",
                        max_length=20,
                        verbose_name="kind",
                    ),
                ),
                (
                    "slug",
                    models.SlugField(
                        allow_unicode=True, max_length=60, unique=True, verbose_name="short name"
                    ),
                ),
                ("name", models.CharField(max_length=100, verbose_name="name")),
                (
                    "raters",
                    models.PositiveSmallIntegerField(
                        default=3,
                        help_text="How many different experts annotate each image. Three can outvote a slip.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(100),
                        ],
                        verbose_name="raters per target",
                    ),
                ),
                (
                    "mm_per_px",
                    models.FloatField(
                        blank=True,
                        help_text="Only if all photos share one scale. Without it, distances are in pixels.",
                        null=True,
                        validators=[projects.models.projects.validate_scale],
                        verbose_name="millimetres per pixel",
                    ),
                ),
                (
                    "repeat_percent",
                    models.PositiveSmallIntegerField(
                        default=10,
                        help_text="This share returns to the same expert unannounced, to measure their consistency.",
                        validators=[django.core.validators.MaxValueValidator(100)],
                        verbose_name="hidden repeats, %",
                    ),
                ),
                (
                    "repeat_gap_hours",
                    models.PositiveSmallIntegerField(
                        default=24,
                        help_text="Until then an expert may also correct their work.",
                        validators=[django.core.validators.MaxValueValidator(8760)],
                        verbose_name="hours before a repeat",
                    ),
                ),
                (
                    "unassisted_percent",
                    models.PositiveSmallIntegerField(
                        default=20,
                        help_text="Experts who start from one proposal agree because of it. Repeats come from this share.",
                        validators=[django.core.validators.MaxValueValidator(100)],
                        verbose_name="work with no proposal, %",
                    ),
                ),
                (
                    "keep_learning",
                    models.BooleanField(
                        default=True,
                        help_text="Once there is a locator, retrain it as the consensus grows, and pre-annotate new images.",
                        verbose_name="keep learning",
                    ),
                ),
                (
                    "uncertain_first",
                    models.BooleanField(
                        default=False,
                        help_text="Experts first get the images that the locator declined, doubts or finds unusual.",
                        verbose_name="uncertain images first",
                    ),
                ),
                (
                    "consensus_method",
                    models.CharField(
                        choices=[
                            ("guarded", "Mean, without blunders"),
                            ("mean", "Plain mean"),
                            ("median", "Geometric median"),
                        ],
                        default="guarded",
                        max_length=10,
                        verbose_name="consensus",
                    ),
                ),
                (
                    "gold_passes",
                    models.PositiveSmallIntegerField(
                        default=3,
                        help_text="If you mark images as gold, a new expert practises on them until this many are right.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(100),
                        ],
                        verbose_name="gold targets to pass",
                    ),
                ),
                (
                    "gold_tolerance_percent",
                    models.PositiveSmallIntegerField(
                        default=5,
                        help_text="Of the scheme's normalising length.",
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(100),
                        ],
                        verbose_name="mean error that passes, %",
                    ),
                ),
                (
                    "description",
                    models.TextField(
                        blank=True,
                        default="",
                        help_text="For each new release's dataset card: what was photographed, how, and with what consent.",
                        max_length=5000,
                        validators=[django.core.validators.MaxLengthValidator(5000)],
                        verbose_name="description",
                    ),
                ),
                (
                    "credit",
                    models.TextField(
                        blank=True,
                        default="",
                        help_text="Where the images and annotations come from, and what to cite.",
                        max_length=5000,
                        validators=[django.core.validators.MaxLengthValidator(5000)],
                        verbose_name="sources and credit",
                    ),
                ),
                (
                    "licence",
                    models.CharField(
                        blank=True,
                        default="",
                        help_text="Such as CC BY-NC 4.0.",
                        max_length=200,
                        verbose_name="licence",
                    ),
                ),
                (
                    "card_attributes",
                    models.CharField(
                        blank=True,
                        default="",
                        help_text="Names, with commas between. Usual ones, such as sex and age, are on the card anyway.",
                        max_length=500,
                        verbose_name="more attributes for the card",
                    ),
                ),
                (
                    "share_predictions",
                    models.BooleanField(
                        default=False,
                        help_text="They may then also download a model's predictions, with images that no release holds.",
                        verbose_name="model teams get pre-labelled data",
                    ),
                ),
                (
                    "salt",
                    models.UUIDField(
                        default=uuid.uuid4, editable=False, help_text="Keys the pseudonyms in exports."
                    ),
                ),
                ("created", models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name="Worker",
            fields=[
                ("runner", models.CharField(max_length=40, primary_key=True, serialize=False)),
                ("key_digest", models.CharField(help_text="Equal where the secret key is.", max_length=16)),
                ("heartbeat", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="User",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("password", models.CharField(max_length=128, verbose_name="password")),
                ("last_login", models.DateTimeField(blank=True, null=True, verbose_name="last login")),
                (
                    "is_superuser",
                    models.BooleanField(
                        default=False,
                        help_text="Designates that this user has all permissions without explicitly assigning them.",
                        verbose_name="superuser status",
                    ),
                ),
                (
                    "username",
                    models.CharField(
                        error_messages={"unique": "A user with that username already exists."},
                        help_text="Required. 150 characters or fewer. Letters, digits and @/./+/-/_ only.",
                        max_length=150,
                        unique=True,
                        validators=[django.contrib.auth.validators.UnicodeUsernameValidator()],
                        verbose_name="username",
                    ),
                ),
                ("first_name", models.CharField(blank=True, max_length=150, verbose_name="first name")),
                ("last_name", models.CharField(blank=True, max_length=150, verbose_name="last name")),
                ("email", models.EmailField(blank=True, max_length=254, verbose_name="email address")),
                (
                    "is_staff",
                    models.BooleanField(
                        default=False,
                        help_text="Designates whether the user can log into this admin site.",
                        verbose_name="staff status",
                    ),
                ),
                (
                    "is_active",
                    models.BooleanField(
                        default=True,
                        help_text="Designates whether this user should be treated as active. Unselect this instead of deleting accounts.",
                        verbose_name="active",
                    ),
                ),
                (
                    "date_joined",
                    models.DateTimeField(default=django.utils.timezone.now, verbose_name="date joined"),
                ),
                ("is_program", models.BooleanField(default=False, help_text="Exists only to hold a token.")),
                (
                    "groups",
                    models.ManyToManyField(
                        blank=True,
                        help_text="The groups this user belongs to. A user will get all permissions granted to each of their groups.",
                        related_name="user_set",
                        related_query_name="user",
                        to="auth.group",
                        verbose_name="groups",
                    ),
                ),
                (
                    "user_permissions",
                    models.ManyToManyField(
                        blank=True,
                        help_text="Specific permissions for this user.",
                        related_name="user_set",
                        related_query_name="user",
                        to="auth.permission",
                        verbose_name="user permissions",
                    ),
                ),
            ],
            options={
                "verbose_name": "user",
                "verbose_name_plural": "users",
                "abstract": False,
            },
            managers=[
                ("objects", django.contrib.auth.models.UserManager()),
            ],
        ),
        migrations.CreateModel(
            name="Slice",
            fields=[
                (
                    "image",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="slice",
                        serialize=False,
                        to="projects.image",
                    ),
                ),
                ("patient", models.CharField(db_index=True, help_text="A keyed hash.", max_length=64)),
                (
                    "content",
                    models.CharField(blank=True, db_index=True, help_text="Shared by copies.", max_length=64),
                ),
                (
                    "text",
                    models.CharField(
                        choices=[
                            ("none", "None"),
                            ("undeclared", "Undeclared"),
                            ("held", "Held"),
                            ("kept-out", "Kept Out"),
                            ("let-in", "Let In"),
                        ],
                        db_index=True,
                        max_length=10,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Job",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("kind", models.CharField(max_length=30)),
                ("params", models.JSONField(default=dict)),
                ("language", models.CharField(max_length=10)),
                (
                    "inline",
                    models.BooleanField(
                        default=False, help_text="Run by a command itself, never by a worker."
                    ),
                ),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("queued", "Waiting"),
                            ("running", "Running"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                        ],
                        default="queued",
                        max_length=10,
                    ),
                ),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                (
                    "runner",
                    models.CharField(blank=True, help_text="The process that last took it.", max_length=40),
                ),
                (
                    "cancelling",
                    models.BooleanField(default=False, help_text="It runs, and has been asked to stop."),
                ),
                ("step", models.CharField(blank=True, max_length=200)),
                ("done", models.PositiveIntegerField(default=0)),
                ("total", models.PositiveIntegerField(default=0)),
                (
                    "curves",
                    models.JSONField(default=list, help_text="The losses of a network that it trains."),
                ),
                ("result", models.JSONField(null=True)),
                ("summary", models.JSONField(help_text="The result's counts alone, for lists.", null=True)),
                ("error", models.TextField(blank=True)),
                ("created", models.DateTimeField(auto_now_add=True)),
                ("heartbeat", models.DateTimeField(auto_now_add=True)),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="jobs",
                        to="projects.project",
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="Chunk",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("function", models.CharField(max_length=200)),
                ("params", models.JSONField()),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("offered", "Offered"),
                            ("running", "Running"),
                            ("done", "Done"),
                            ("returned", "A worker could not do it, so it is left to the job itself"),
                        ],
                        default="offered",
                        max_length=10,
                    ),
                ),
                ("runner", models.CharField(blank=True, max_length=40)),
                ("heartbeat", models.DateTimeField(auto_now_add=True)),
                ("done", models.PositiveIntegerField(default=0)),
                ("result", models.JSONField(null=True)),
                (
                    "job",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="chunks", to="projects.job"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="PasswordReset",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("secret_hash", models.CharField(max_length=64, unique=True)),
                ("expires", models.DateTimeField()),
                (
                    "maker",
                    models.ForeignKey(
                        help_text="Null from a command.",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "user",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Invitation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("secret_hash", models.CharField(max_length=64, unique=True)),
                (
                    "role",
                    models.CharField(
                        choices=[
                            ("expert", "Expert"),
                            ("reviewer", "Reviewer"),
                            ("model_team", "Model team"),
                            ("manager", "Manager"),
                        ],
                        default="expert",
                        max_length=20,
                        verbose_name="role",
                    ),
                ),
                ("expires", models.DateTimeField()),
                (
                    "maker",
                    models.ForeignKey(
                        help_text="Null from a command.",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="invitations",
                        to="projects.project",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="image",
            name="project",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="images",
                to="projects.project",
            ),
        ),
        migrations.AddField(
            model_name="copygroup",
            name="project",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="copy_groups", to="projects.project"
            ),
        ),
        migrations.CreateModel(
            name="Checkpoint",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(help_text="Of the training's settings and data.", max_length=64)),
                ("stage", models.CharField(max_length=200)),
                ("file", models.CharField(max_length=200)),
                ("created", models.DateTimeField(auto_now_add=True)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="checkpoints",
                        to="projects.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="BarredFile",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("digest", models.CharField(help_text="A keyed hash of the file's SHA-256.", max_length=64)),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="projects.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="AuditEntry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("time", models.DateTimeField(db_index=True, default=django.utils.timezone.now)),
                ("action", models.CharField(max_length=30)),
                (
                    "kind",
                    models.CharField(
                        help_text="The action's, here so that an index can find it.", max_length=10
                    ),
                ),
                ("via", models.CharField(max_length=10)),
                (
                    "who",
                    models.CharField(blank=True, help_text="The account's name at the time.", max_length=150),
                ),
                ("token", models.BigIntegerField(null=True)),
                ("address", models.CharField(blank=True, max_length=45)),
                ("subject", models.BigIntegerField(null=True)),
                ("image", models.BigIntegerField(null=True)),
                ("details", models.JSONField(default=dict)),
                (
                    "project",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="projects.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="SchemeVersion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("definition", models.JSONField()),
                ("created", models.DateTimeField(auto_now_add=True)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="scheme_versions",
                        to="projects.project",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="project",
            name="scheme_version",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="projects.schemeversion",
            ),
        ),
        migrations.CreateModel(
            name="Stamp",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "block",
                    models.BigIntegerField(help_text="Of targets, by their ids; -1 for the whole project."),
                ),
                ("value", models.BigIntegerField()),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="projects.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Subject",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("code", models.CharField(max_length=100)),
                (
                    "split",
                    models.CharField(
                        blank=True, help_text="Set by the first release, and kept.", max_length=10
                    ),
                ),
                (
                    "consent",
                    models.CharField(
                        choices=[("unknown", "Not recorded"), ("given", "Given"), ("refused", "Refused")],
                        default="unknown",
                        max_length=10,
                        verbose_name="consent",
                    ),
                ),
                (
                    "consent_scope",
                    models.CharField(
                        blank=True,
                        choices=[("internal", "In-house only"), ("shared", "May be shared")],
                        default="",
                        help_text="Consent with no scope counts as in-house only.",
                        max_length=10,
                        verbose_name="scope",
                    ),
                ),
                ("consent_date", models.DateField(blank=True, null=True, verbose_name="date")),
                (
                    "consent_note",
                    models.CharField(blank=True, default="", max_length=500, verbose_name="note"),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="subjects",
                        to="projects.project",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="image",
            name="subject",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="images",
                to="projects.subject",
            ),
        ),
        migrations.CreateModel(
            name="Target",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("label", models.CharField(default="1", max_length=100)),
                ("box", models.JSONField(blank=True, help_text="x, y, width and height.", null=True)),
                (
                    "side",
                    models.CharField(
                        blank=True, choices=[("left", "left"), ("right", "right")], max_length=5
                    ),
                ),
                (
                    "rater_count",
                    models.PositiveSmallIntegerField(
                        default=0, help_text="Kept here so that the queue stays fast."
                    ),
                ),
                (
                    "wanted_raters",
                    models.PositiveSmallIntegerField(
                        default=0, help_text="If a reviewer asked for one more opinion."
                    ),
                ),
                (
                    "wanted_for",
                    models.JSONField(blank=True, default=list, help_text="The points that it was asked for."),
                ),
                (
                    "priority",
                    models.PositiveSmallIntegerField(default=0, help_text="How doubtful its proposal is."),
                ),
                (
                    "changes",
                    models.PositiveIntegerField(
                        default=0, help_text="Counts what has happened to its annotations."
                    ),
                ),
                (
                    "merged",
                    models.PositiveIntegerField(
                        default=0, help_text="How many of those changes the consensus holds."
                    ),
                ),
                (
                    "image",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="targets",
                        to="projects.image",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="targets",
                        to="projects.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Token",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("secret_hash", models.CharField(max_length=64, unique=True)),
                ("name", models.CharField(max_length=100, verbose_name="name")),
                (
                    "scopes",
                    models.JSONField(
                        blank=True, default=list, help_text="Empty for all that the role allows."
                    ),
                ),
                ("expires", models.DateTimeField(blank=True, null=True)),
                ("last_used", models.DateTimeField(blank=True, null=True)),
                ("created", models.DateTimeField(auto_now_add=True)),
                (
                    "parent",
                    models.ForeignKey(
                        blank=True,
                        help_text="Made this one.",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="children",
                        to="projects.token",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        blank=True,
                        help_text="Null for all.",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tokens",
                        to="projects.project",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tokens",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Unblinding",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="projects.project"
                    ),
                ),
                (
                    "target",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="projects.target",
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
            name="Webhook",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("url", models.CharField(max_length=2000, verbose_name="address")),
                ("secret", models.CharField(help_text="Not hashed, since signing needs it.", max_length=100)),
                ("events", models.JSONField()),
                (
                    "active",
                    models.BooleanField(default=True, help_text="Until the receiver answers 410 Gone."),
                ),
                ("created", models.DateTimeField(auto_now_add=True)),
                (
                    "project",
                    models.ForeignKey(
                        blank=True,
                        help_text="Null for all.",
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="projects.project",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Delivery",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("message_id", models.UUIDField(default=uuid.uuid4)),
                ("event", models.CharField(max_length=30)),
                ("body", models.TextField()),
                (
                    "state",
                    models.CharField(
                        choices=[("waiting", "Waiting"), ("delivered", "Delivered"), ("failed", "Failed")],
                        default="waiting",
                        max_length=10,
                    ),
                ),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                (
                    "due",
                    models.DateTimeField(
                        db_index=True, help_text="Of the next attempt, if there is one.", null=True
                    ),
                ),
                (
                    "answer",
                    models.CharField(
                        blank=True, help_text="The last status, or why there was none.", max_length=300
                    ),
                ),
                ("created", models.DateTimeField(auto_now_add=True)),
                (
                    "webhook",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="deliveries",
                        to="projects.webhook",
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="Withdrawal",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "number",
                    models.BigIntegerField(help_text="The subject's id, by which the audit log knows them."),
                ),
                (
                    "digest",
                    models.CharField(
                        db_index=True, help_text="A keyed hash of their folded code.", max_length=64
                    ),
                ),
                ("counts", models.JSONField(default=dict, help_text="What has gone so far.")),
                ("requested", models.DateTimeField(auto_now_add=True)),
                ("finished", models.DateTimeField(null=True)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="withdrawals",
                        to="projects.project",
                    ),
                ),
                (
                    "subject",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="withdrawal",
                        to="projects.subject",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="HiddenImage",
            fields=[
                (
                    "image",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="projects.image",
                    ),
                ),
                (
                    "withdrawal",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="hidden",
                        to="projects.withdrawal",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Twin",
            fields=[
                (
                    "stickered",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="as_stickered",
                        serialize=False,
                        to="projects.image",
                    ),
                ),
                (
                    "clean_photo",
                    models.OneToOneField(
                        help_text="Null: nothing stands in for it.",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="as_clean",
                        to="projects.image",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="twins",
                        to="projects.project",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Companion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("depth", "Depth"),
                            ("thermal", "Temperature"),
                            ("medical", "Medical image"),
                        ],
                        max_length=10,
                    ),
                ),
                ("current", models.BooleanField(default=True)),
                ("file", models.CharField(help_text="The values, upright and with no tags.", max_length=200)),
                ("sha256", models.CharField(max_length=64)),
                (
                    "source",
                    models.CharField(
                        blank=True, help_text="The hash of the file that was imported.", max_length=64
                    ),
                ),
                (
                    "scale",
                    models.FloatField(
                        default=1, help_text="To millimetres, degrees Celsius, or the image's own unit."
                    ),
                ),
                ("offset", models.FloatField(default=0)),
                (
                    "hole",
                    models.IntegerField(
                        blank=True, help_text="The value that stands for no measurement.", null=True
                    ),
                ),
                (
                    "facts",
                    models.JSONField(
                        blank=True, default=dict, help_text="Experts get these, so they name nobody."
                    ),
                ),
                (
                    "image",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="companions",
                        to="projects.image",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("current", True)),
                        fields=("image", "kind"),
                        name="one_companion_of_a_kind",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="ImageName",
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
                (
                    "image",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="names",
                        to="projects.image",
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("image", "name"), name="image_aliases")],
            },
        ),
        migrations.CreateModel(
            name="Membership",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "role",
                    models.CharField(
                        choices=[
                            ("expert", "Expert"),
                            ("reviewer", "Reviewer"),
                            ("model_team", "Model team"),
                            ("manager", "Manager"),
                        ],
                        max_length=20,
                        verbose_name="role",
                    ),
                ),
                (
                    "maker",
                    models.ForeignKey(
                        blank=True,
                        help_text="Of a token: who knows its secret.",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memberships",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memberships",
                        to="projects.project",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("user", "project"), name="one_role_per_project")
                ],
            },
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(fields=["state"], name="jobs_by_state"),
        ),
        migrations.AddConstraint(
            model_name="job",
            constraint=models.UniqueConstraint(
                condition=models.Q(("state", "running")),
                fields=("project", "kind"),
                name="one_of_a_kind_runs",
            ),
        ),
        migrations.AddConstraint(
            model_name="barredfile",
            constraint=models.UniqueConstraint(fields=("project", "digest"), name="barred_once"),
        ),
        migrations.AddIndex(
            model_name="auditentry",
            index=models.Index(fields=["project", "id"], name="audit_of_a_project"),
        ),
        migrations.AddIndex(
            model_name="auditentry",
            index=models.Index(fields=["project", "kind", "id"], name="audit_kinds_of_a_project"),
        ),
        migrations.AddIndex(
            model_name="auditentry",
            index=models.Index(fields=["kind", "id"], name="audit_of_a_kind"),
        ),
        migrations.AddIndex(
            model_name="auditentry",
            index=models.Index(fields=["who", "id"], name="audit_of_a_user"),
        ),
        migrations.AddIndex(
            model_name="auditentry",
            index=models.Index(
                condition=models.Q(("subject__isnull", False)), fields=["subject"], name="audit_subjects"
            ),
        ),
        migrations.AddIndex(
            model_name="auditentry",
            index=models.Index(
                condition=models.Q(("image__isnull", False)), fields=["image"], name="audit_images"
            ),
        ),
        migrations.AddConstraint(
            model_name="schemeversion",
            constraint=models.UniqueConstraint(fields=("project", "number"), name="scheme_numbers"),
        ),
        migrations.AddIndex(
            model_name="stamp",
            index=models.Index(fields=["project", "block"], name="stamps_of_a_project"),
        ),
        migrations.AddIndex(
            model_name="subject",
            index=models.Index(fields=["project", "consent", "consent_scope"], name="subjects_by_consent"),
        ),
        migrations.AddConstraint(
            model_name="subject",
            constraint=models.UniqueConstraint(fields=("project", "code"), name="subject_codes"),
        ),
        migrations.AddIndex(
            model_name="image",
            index=models.Index(fields=["project", "id"], name="images_in_order"),
        ),
        migrations.AddConstraint(
            model_name="image",
            constraint=models.UniqueConstraint(fields=("project", "sha256"), name="same_bytes_one_image"),
        ),
        migrations.AddConstraint(
            model_name="image",
            constraint=models.UniqueConstraint(fields=("project", "name"), name="image_names"),
        ),
        migrations.AddIndex(
            model_name="target",
            index=models.Index(fields=["project", "id", "rater_count"], name="targets_in_order"),
        ),
        migrations.AddIndex(
            model_name="target",
            index=models.Index(fields=["project", "-priority", "id", "rater_count"], name="doubtful_first"),
        ),
        migrations.AddIndex(
            model_name="target",
            index=models.Index(
                condition=models.Q(("changes__gt", models.F("merged"))),
                fields=["project"],
                name="stale_targets",
            ),
        ),
        migrations.AddConstraint(
            model_name="target",
            constraint=models.UniqueConstraint(fields=("image", "label"), name="target_labels"),
        ),
        migrations.AddConstraint(
            model_name="unblinding",
            constraint=models.UniqueConstraint(fields=("user", "target", "project"), name="unblinded_once"),
        ),
    ]
