"""Where a pretrained model's files are: in a folder, or at one revision of a model on huggingface.co.

A model there is named `owner/name`, which `@revision` and `:file` may follow. Model files keep all three, so a change
upstream never reaches them. A folder's path may be followed by `:file` too.
"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Final

ENGLISH_ENCODER: Final = "Xenova/all-MiniLM-L6-v2"
MULTILINGUAL_ENCODER: Final = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
ENGLISH_CHECKPOINT: Final = "FacebookAI/roberta-base"
MULTILINGUAL_CHECKPOINT: Final = "FacebookAI/xlm-roberta-base"
REVISIONS: Final = {
    ENGLISH_ENCODER: "751bff37182d3f1213fa05d7196b954e230abad9",
    MULTILINGUAL_ENCODER: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    ENGLISH_CHECKPOINT: "e2da8e2f811d1448a5b465c236feacd80ffbac7b",
    MULTILINGUAL_CHECKPOINT: "e73636d4f797dec63c3081bb6ed5c7b0bb3f2089",
}
TOKENIZER: Final = "tokenizer.json"
WEIGHTS: Final = "model.safetensors"


def pinned(name: str, files: Sequence[str]) -> tuple[str, Path]:
    """Find a model's weights, in the file that its name gives or else the first of `files` that it has.

    :return: a name that will always mean that file, and the file.
    """
    if local := _local(name):
        folder, named = local
        return f"{folder.resolve()}{named and ':'}{named}", find_file(name, [named] if named else files)
    model, _, named = parts(name)
    path = find_file(name, [named] if named else files)
    snapshot = next(folder for folder in path.parents if folder.parent.name == "snapshots")  # named by its commit
    return f"{model}@{snapshot.name}:{path.relative_to(snapshot)}", path


def parts(name: str) -> tuple[str, str, str]:
    """Split a name into the model, its revision and its file, which is empty if the name gives none."""
    rest, _, file = name.partition(":")
    model, _, revision = rest.partition("@")
    return model, revision or REVISIONS.get(model, "main"), file


def moved_to(name: str, folder: str) -> str:
    """Name the same weights in a folder, which may hold the model in several forms."""
    file = parts(name)[2]
    return f"{folder}:{file}" if Path(folder, file).is_file() else folder


def find_file(name: str, files: Sequence[str]) -> Path:
    """Give the first of these files that a folder, or a model on huggingface.co, has. Each is downloaded once."""
    if local := _local(name):
        for path in (local[0] / file for file in files):
            if path.is_file():
                return path
        raise FileNotFoundError(f"it has none of {', '.join(files)}")
    if name.startswith((".", "/", "~")):
        raise FileNotFoundError("there is no such folder")
    from huggingface_hub import hf_hub_download, list_repo_files, try_to_load_from_cache

    model, revision, _ = parts(name)
    for file in files:
        if isinstance(cached := try_to_load_from_cache(model, file, revision=revision), str):
            return Path(cached)
    there = list_repo_files(model, revision=revision) if len(files) > 1 else files
    if not (wanted := [file for file in files if file in there]):
        raise FileNotFoundError(f"it has none of {', '.join(files)}")
    return Path(hf_hub_download(model, wanted[0], revision=revision))


def cause_of(error: Exception) -> str:
    """Give the first line of another library's error, to quote in a sentence."""
    return (str(error).strip() or repr(error)).splitlines()[0].rstrip(".")


def _local(name: str) -> tuple[Path, str] | None:
    """Give the folder that a name means, and its file, which is empty if it names none. None if it is no folder."""
    splits = (name, ""), name.rpartition(":")[::2]
    return next(((Path(folder), file) for folder, file in splits if folder and Path(folder).is_dir()), None)
