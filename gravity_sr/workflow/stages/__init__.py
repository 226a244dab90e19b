"""The pipeline: one module a stage. Stages do the I/O, and `runner` puts them in order."""

STAGES = ("ingest", "clean", "regrid", "patch", "train", "predict", "fuse", "evaluate", "report")
