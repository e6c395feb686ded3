"""A non-negative 256 × 256 image recovered matrix-free, with alpha matched to the noise."""

import matplotlib.pyplot as plt
import numpy as np
import pylops
import riata

shape, noise = (256, 256), 0.01
u, v = np.mgrid[-1:1:256j, -1:1:256j]
image = (u**2 + v**2 < 0.6) * (0.5 + 0.3 * np.cos(40 * u * v)) + 0.4 * (abs(u) + abs(v) < 0.15)
bell = np.exp(-0.5 * (np.arange(-9, 10) / 3) ** 2)
A = pylops.signalprocessing.Convolve2D(shape, np.outer(bell, bell) / bell.sum() ** 2, offset=(9, 9))
b = A @ image.ravel() + noise * np.random.default_rng(0).standard_normal(image.size)

fit = riata.tikhonov(A, b, riata.operators.difference(shape), "discrepancy", noise=noise, lower=0)

figure, axes = plt.subplots(1, 3, figsize=(10, 3.6), layout="constrained")
pictures = {"true": image, "observed": b, f"recovered, alpha = {fit.alpha:.2g}": fit.x}
for ax, (title, picture) in zip(axes, pictures.items(), strict=True):
    ax.imshow(picture.reshape(shape), cmap="gray", vmin=0, vmax=1.2)
    ax.set(title=title, xticks=[], yticks=[])
figure.savefig("deblurring.png", dpi=80)
