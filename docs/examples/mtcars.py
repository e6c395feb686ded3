"""Fuel economy on ten features of 32 cars: the lasso path, a chosen alpha, and two pictures.

The data are from the 1974 Motor Trend magazine, by way of Henderson and Velleman (1981),
"Building multiple regression models interactively", Biometrics 37, and R's `datasets` package.
"""

from pathlib import Path

import matplotlib.pyplot as plt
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
print(f"Largest certificate: {path.certificate.max():.1e}\n")

lasso = riata.LassoCV(standardize=True).fit(X, y)
ridge = riata.RidgeCV(standardize=True).fit(X, y)
print(lasso.summary())

figure, (left, right) = plt.subplots(1, 2, figsize=(10, 3.8), layout="constrained")
ridge.plot("path", ax=left).set_title("Ridge")
lasso.plot("path", ax=right).set_title("Lasso")
figure.savefig("mtcars.png", dpi=110)
print("Saved the ridge and lasso paths in mtcars.png")
