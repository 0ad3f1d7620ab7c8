from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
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
                ("name", models.CharField(max_length=200)),
                ("path", models.CharField(max_length=200)),
                ("size", models.BigIntegerField()),
                ("created", models.DateTimeField(auto_now_add=True)),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
    ]
