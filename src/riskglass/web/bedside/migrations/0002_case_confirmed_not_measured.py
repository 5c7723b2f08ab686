from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("bedside", "0001_initial")]

    operations = [
        migrations.AddField(model_name="case", name="confirmed", field=models.JSONField(default=list)),
        migrations.AddField(model_name="case", name="not_measured", field=models.JSONField(default=list)),
    ]
