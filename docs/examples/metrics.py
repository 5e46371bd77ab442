from posixpath import dirname

from searchbench import Run


def same_folder(run: Run) -> float:
    """1 if the first file lies beside a gold file."""
    folders = {dirname(file) for file in run.gold.files}
    return float(run.first_file is not None and dirname(run.first_file) in folders)
