"""Three uncorrelated columns enter at their shares of R²."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import riata

# Orthogonal to each other and to the constant, with unit variance.
columns = np.linalg.qr(np.c_[np.ones(100), np.random.default_rng(0).normal(size=(100, 4))])[0] * 10
y = columns[:, 1:] @ np.sqrt([0.5, 0.25, 0.05, 0.2])
X = pd.DataFrame(columns[:, 1:4], columns=["a", "b", "c"])

fit = riata.RescaledLasso(0.1, alphas=np.linspace(0, 0.6, 61)).fit(X, y)
ax = fit.plot("path")
ax.set_xlabel("lambda")
plt.savefig("rescaled.png", dpi=90)
