"""What users install: the archive, the conda package and the wheel."""
