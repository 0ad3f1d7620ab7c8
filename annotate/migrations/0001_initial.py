from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Annotation",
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
                ("round", models.PositiveSmallIntegerField(default=1)),
                ("revision", models.PositiveIntegerField(default=1)),
                ("current", models.BooleanField(default=True)),
                (
                    "blind",
                    models.BooleanField(
                        default=True, help_text="The last revision that no reviewer prompted."
                    ),
                ),
                (
                    "origins",
                    models.BinaryField(
                        default=b"",
                        help_text="An Origin for each point, then each region; empty if nothing was proposed.",
                    ),
                ),
                ("seconds", models.FloatField(null=True)),
                ("created", models.DateTimeField(auto_now_add=True)),
            ],
        ),
    ]
