"""A signal recovered from a blurred and noisy copy, with alpha chosen by GCV."""

import matplotlib.pyplot as plt
import numpy as np
import riata

t = np.linspace(0, 1, 300)
signal = np.exp(-(((t - 0.3) / 0.04) ** 2)) + 0.6 * np.exp(-(((t - 0.45) / 0.05) ** 2)) + 0.4 * t
A = np.exp(-0.5 * ((t[:, None] - t) / 0.05) ** 2)
A /= A.sum(axis=1).max()
b = A @ signal + 0.005 * np.random.default_rng(0).standard_normal(len(t))

fit = riata.tikhonov(A, b, riata.operators.difference(len(t), order=2), alpha="gcv")

figure, (left, right) = plt.subplots(1, 2, figsize=(10, 3.6), layout="constrained")
left.plot(t, b, ".", color="0.6", markersize=3, label="observed")
left.plot(t, signal, color="black", linewidth=1, label="true")
left.plot(t, fit.x, label="recovered")
left.legend()
fit.plot(ax=right)
figure.savefig("deconvolution.png", dpi=100)
