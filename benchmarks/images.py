"""The image score against mean colour alone, on the ACRIMA fundus photographs (Diaz-Pinto et al. 2019).

    python benchmarks/images.py FOLDER     # with labels.csv, whose columns include image and glaucoma

Both meet the same five folds. The first run embeds the images, which takes minutes. The set has shortcuts, of which
colour is one, and no patient column: a high AUC here says little about another clinic.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from riskglass.data.reading import read_cohort
from riskglass.study.planning.plan import Plan
from riskglass.study.run import run_study

COLOURS = ["red", "green", "blue"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--network", default="microsoft/resnet-50")
    options = parser.parse_args()
    table = pd.read_csv(options.folder / "labels.csv")[["image", "glaucoma"]]
    table[COLOURS] = [
        np.asarray(Image.open(options.folder / path).convert("RGB")).mean(axis=(0, 1)) for path in table.image
    ]
    cohort = read_cohort(
        table, "glaucoma", images="image", image_folder=str(options.folder), image_network=options.network
    )
    sets = [{"name": "mean colour", "include": COLOURS}, {"name": "image score", "include": ["image"]}]
    study = run_study(cohort, Plan(models=["regression"], variable_sets=sets).quick(), n_jobs=1)
    for analysis in study.analyses:
        metrics = analysis.primary.validated.metrics
        print(
            f"{analysis.variable_set}: AUC {metrics['auc']:.3f}, calibration slope {metrics['calibration_slope']:.2f}"
        )


if __name__ == "__main__":
    main()
