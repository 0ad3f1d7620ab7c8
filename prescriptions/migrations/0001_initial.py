from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Case",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100)),
                ("symptoms", models.TextField()),
                ("size", models.PositiveSmallIntegerField(help_text="How many symptoms it has.")),
                ("disease", models.CharField(blank=True, max_length=100)),
                ("source", models.CharField(blank=True, max_length=500)),
                ("raters", models.PositiveSmallIntegerField(default=0)),
                ("iou", models.FloatField(help_text="The mean over its pairs of raters.", null=True)),
                (
                    "unsettled",
                    models.BooleanField(
                        default=False, help_text="It has no majority, and no reviewer's decision."
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Fitted",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("file", models.CharField(max_length=200)),
                ("sha256", models.CharField(max_length=64)),
                ("size", models.BigIntegerField()),
                ("name", models.CharField(max_length=100)),
                ("cases", models.PositiveIntegerField(help_text="How many it was trained on.")),
                ("created", models.DateTimeField(auto_now_add=True)),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="Prescription",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("acupoints", models.TextField()),
                ("current", models.BooleanField(default=True)),
                ("created", models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name="Sight",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
            ],
        ),
    ]
