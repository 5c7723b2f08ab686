from typing import Any

from django.db import migrations, models


def mark_finished_runs(apps: Any, _: Any) -> None:
    apps.get_model("studies", "Run").objects.filter(state="finished").update(may_quote_cells=True)


class Migration(migrations.Migration):
    dependencies = [("studies", "0001_initial")]

    operations = [
        migrations.AddField(model_name="run", name="may_quote_cells", field=models.BooleanField(default=False)),
        migrations.RunPython(mark_finished_runs, migrations.RunPython.noop),
    ]
