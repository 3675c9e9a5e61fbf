"""The larger plots, which `jacobi_nb.plots` makes public. They need Matplotlib."""
