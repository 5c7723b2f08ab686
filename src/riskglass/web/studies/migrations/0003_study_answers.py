from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("studies", "0002_run_may_quote_cells")]

    operations = [migrations.AddField(model_name="study", name="answers", field=models.TextField(default="[]"))]
