"""Writes the labels of a project that was made from a config as Label Studio's tasks, and as what its converter makes.

The converter is given a file on disk for every item, so it never fetches anything.
"""

from __future__ import annotations

import functools
import logging
import shutil
import tempfile
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any, Final, NamedTuple, TextIO
from urllib.parse import urlsplit
from xml.etree import ElementTree

import orjson

from gated import limits
from gated.errors import InputError
from gated.files.writing import write_json
from gated.models import Record
from gated.project import Project
from gated.services.media import read_media
from gated.template import Writer
from gated.template.media import KEYS_FIELD

RESULT: Final = "result"
ABOUT_THE_LABEL: Final = ("confidence", "votes", "settled_by", "soft_label", "origin", "shown", "flagged")
BOXES: Final = ("rectanglelabels", "labels")
AREAS: Final = (*BOXES, "polygonlabels")


class Format(NamedTuple):
    """One of the converter's formats, for configs that have one of these `controls` on that kind of `medium`.

    :param file: the one file that it makes. Without one, it makes a folder, which is written as a zip archive.
    :param media: the folder of the archive that holds the items' files, if it has them.
    :param extra: controls that are converted too, but are not enough by themselves.
    """

    name: str
    medium: str
    controls: tuple[str, ...]
    file: str = ""
    media: str = ""
    extra: tuple[str, ...] = ()


FORMATS: Final = {
    "coco": Format("COCO", "image", AREAS, "result.json", extra=("keypointlabels",)),
    "coco-with-images": Format("COCO", "image", AREAS, media="images", extra=("keypointlabels",)),
    "yolo": Format("YOLO", "image", AREAS, media="images", extra=("keypointlabels",)),
    "yolo-obb": Format("YOLO_OBB", "image", BOXES, media="images"),
    "voc": Format("VOC", "image", BOXES, media="images"),
    "brush-to-coco": Format("BRUSH_TO_COCO", "image", ("brushlabels",), media="images"),
    "brush-to-png": Format("BRUSH_TO_PNG", "image", ("brushlabels",)),
    "brush-to-numpy": Format("BRUSH_TO_NUMPY", "image", ("brushlabels",)),
    "conll2003": Format("CONLL2003", "text", ("labels",), "result.conll"),
    "asr-manifest": Format("ASR_MANIFEST", "audio", ("textarea",), media="audio"),
    "json-min": Format("JSON_MIN", "", (), "result.json"),
}


def writers(project: Project) -> Mapping[str, Writer]:
    """Offer the formats that suit a project whose answers are Label Studio's result lists."""
    template = project.config.template
    if not (template.stock_editor and template.answer_field == RESULT):  # any template may call its field that
        return {}
    xml = template.stages[0].shape.labelling_config
    fitting = {name: one for name, one in FORMATS.items() if not one.medium or _controls(xml, one)}
    return {"label-studio": lambda records, file: write_json(map(studio_task, records), file)} | {
        name: functools.partial(_convert, project, xml, one) for name, one in fitting.items()
    }


def studio_task(record: Record) -> Record:
    """Lay out a labelled item as a task with one annotation. The item's `id` is also among its data."""
    data = {name: value for name, value in record.items() if name not in (RESULT, KEYS_FIELD, *ABOUT_THE_LABEL)}
    annotation = {"result": record[RESULT], "was_cancelled": False, "ground_truth": "origin" in record}
    meta = {name: record[name] for name in ABOUT_THE_LABEL if name in record}
    return {"id": record.get("id"), "data": data, "meta": meta, "annotations": [annotation]}


def _controls(xml: str, form: Format) -> list[str]:
    """Name the controls that a format can hold: those on the first medium that has any."""
    tags = [
        (tag.tag.lower().removesuffix("plus"), {name.lower(): value for name, value in tag.attrib.items()})
        for tag in ElementTree.fromstring(xml).iter()
    ]
    for kind, medium in tags:
        if kind == form.medium and medium.get("value", "").removeprefix("$").isidentifier():
            own = [one for one in tags if one[1].get("toname") == medium["name"] and one[1].get("perregion") != "true"]
            if any(kind in form.controls for kind, _ in own):
                return [control["name"] for kind, control in own if kind in (*form.controls, *form.extra)]
    return []


def _convert(project: Project, xml: str, form: Format, records: Iterable[Record], file: TextIO) -> None:
    from label_studio_sdk._extensions.label_studio_tools.core.label_config import parse_config
    from label_studio_sdk.converter.converter import Converter

    if not form.file and file.isatty():
        raise InputError("This format is a zip archive. Give it a file, as in -o labels.zip.")
    logging.getLogger(Converter.__module__).setLevel(logging.ERROR)  # it warns of each item that rightly has no region
    schema: Any = parse_config(xml)  # type: ignore[no-untyped-call]
    schema = {name: schema[name] for name in _controls(xml, form)} if form.medium else schema
    with tempfile.TemporaryDirectory() as scratch:
        source, output = Path(scratch, "tasks.json"), Path(scratch, "output")
        files = _Files(project, output / (form.media or "images"), form, next(iter(schema.values())))
        with source.open("w", encoding="utf-8") as tasks:
            write_json(files.tasks(records) if form.medium in ("image", "audio") else map(studio_task, records), tasks)
        converter = Converter(schema, None, upload_dir=str(files.folder), download_resources=False)  # type: ignore[no-untyped-call]
        converter.convert(str(source), str(output), form.name, is_dir=False)  # type: ignore[no-untyped-call]
        files.finish(output)
        if form.file:
            with (output / form.file).open(encoding="utf-8") as made:
                shutil.copyfileobj(made, file)
        else:
            _archive(output, file)


class _Files:
    """The items' media in one folder, each under a name of its own, since formats pair files by their stems."""

    def __init__(self, project: Project, folder: Path, form: Format, control: Record) -> None:
        self.project, self.folder, self.form = project, folder, form
        self.variable = control["inputs"][0].get("value", "") if control["inputs"] else ""
        self.references: dict[str, str] = {}
        self._stems: set[str] = set()
        folder.mkdir(parents=True)

    def tasks(self, records: Iterable[Record]) -> Iterator[Record]:
        for number, record in enumerate(records, 1):
            task, reference = studio_task(record), record[self.variable]
            path, result = self.folder / self._name(reference, number), record[RESULT]
            is_unsized = self.form.medium == "image" and not (
                any("original_width" in entry for entry in result) and all(map(_is_sized, result))
            )
            key = record.get(KEYS_FIELD, {}).get(reference)
            with path.open("wb") as file:
                file.writelines(read_media(self.project, key) if key and (self.form.media or is_unsized) else ())
            if is_unsized and key:
                task["annotations"][0]["result"] = [one if _is_sized(one) else _size(path) | one for one in result]
            self.references[str(path)] = reference if self.form.file else f"{self.folder.name}/{path.name}"
            given = str(path) if self.form.medium == "image" else f"/data/upload/{path.name}"
            yield task | {"id": task["id"] if type(task["id"]) is int else number, "data": {self.variable: given}}

    def finish(self, output: Path) -> None:
        """Take the scratch folder's name out of the result, and refuse one that lacks items."""
        for path in output.glob("result*.json") if "COCO" in self.form.name else ():
            coco = orjson.loads(path.read_bytes())
            for image in coco["images"]:
                file = self.folder / Path(image["file_name"]).name
                image["file_name"] = self.references[str(file)]
                if image["width"] is None:  # the converter takes the size from a region, and this image has none
                    with suppress(InputError):
                        image["width"], image["height"] = _size(file).values()
                image.pop("path", None)
            path.write_bytes(orjson.dumps(coco))
        manifest = output / "manifest.json"
        if manifest.exists() and (lost := len(self.references) - manifest.read_bytes().count(b"\n")):
            raise InputError(f"The converter reads only WAV files, and {lost:,} recordings are not. Use json-min.")
        for path in list(self.folder.iterdir()):
            if not (self.form.media and path.stat().st_size):
                path.unlink()

    def _name(self, reference: str, number: int) -> str:
        address = urlsplit(reference)
        given = PurePosixPath("" if address.scheme == "data" else address.query.partition("d=")[2] or address.path)
        stem = given.stem[: limits.NAME_CHARACTERS // 4].replace("%", "_").replace("\\", "_") or str(number)
        while stem.lower() in self._stems:
            stem = f"{stem}-{number}"
        self._stems.add(stem.lower())
        return stem + given.suffix[:10]


def _is_sized(entry: Record) -> bool:
    return "original_width" in entry or ("x" not in entry.get("value", {}) and "points" not in entry.get("value", {}))


def _size(path: Path) -> Record:
    from PIL import Image, UnidentifiedImageError

    try:
        with Image.open(path) as image:
            return {"original_width": image.width, "original_height": image.height}
    except UnidentifiedImageError as error:
        raise InputError(f"The size of {path.name} is not known, so its regions cannot be given in pixels.") from error


def _archive(folder: Path, file: TextIO) -> None:
    if not hasattr(file, "buffer"):
        raise InputError("This format is a zip archive, which cannot be written as text.")
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    with zipfile.ZipFile(file.buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for path in paths:
            archive.write(path, path.relative_to(folder))
