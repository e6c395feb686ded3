"""What ridge, the lasso and best subset do to a coefficient, and why."""

import matplotlib.pyplot as plt
import numpy as np
import riata

rng = np.random.default_rng(0)
X = rng.standard_normal((200, 2)) @ [[1, 0.4], [0, 1]]
y = X @ [2.0, 0.3] + rng.standard_normal(200)
figure, (top, bottom) = plt.subplots(2, 3, figsize=(10, 6.4), layout="constrained")

b = np.linspace(-3, 3, 601)
rules = {
    "Ridge": b / 2,
    "Lasso": riata.soft_threshold(b, 1),
    "Best subset": riata.hard_threshold(b, 1),
}
for ax, (title, shrunk) in zip(top, rules.items(), strict=True):
    ax.plot(b, b, ":", color="0.5")
    ax.plot(b, shrunk)
    ax.set(title=title, xlabel="least-squares coefficient", ylabel="fitted coefficient")

fits = {
    "Ridge": riata.Ridge(max_squared_norm=1),
    "Lasso": riata.Lasso(max_l1_norm=1.1),
    "Bridge, power 0.5": riata.Bridge(1.0, power=0.5),
}
for ax, (title, estimator) in zip(bottom, fits.items(), strict=True):
    riata.plot.constraint_region(estimator.fit(X, y), X, y, ax=ax).set_title(title)
figure.savefig("penalties.png", dpi=90)
