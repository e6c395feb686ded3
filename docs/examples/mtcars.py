"""The lasso path of fuel economy on ten features of 32 cars.

The data are from the 1974 Motor Trend magazine, by way of Henderson and Velleman (1981),
"Building multiple regression models interactively", Biometrics 37, and R's `datasets` package.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import riata

cars = pd.read_csv(Path(__file__).with_name("mtcars.csv"), index_col="model")
X, y = cars.drop(columns="mpg"), cars["mpg"]

# With standardize=True, alpha is glmnet's lambda.
path = riata.fit_path(X, y, alphas=np.linspace(0, 1, 11), standardize=True)
table = pd.DataFrame(path.coef, pd.Index(path.alphas.round(1), name="lambda"), X.columns)
table.insert(0, "intercept", path.intercept)
print(table.to_string(float_format=lambda value: f"{value:.4f}" if value else "."))
print(f"Largest certificate: {path.certificate.max():.1e}")
