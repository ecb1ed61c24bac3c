"""Checks that a file is whole and that browsers can show it, and finds its content type from its bytes."""

from __future__ import annotations

import os
from typing import IO, Any, Final
from xml.etree import ElementTree

IMAGES: Final = ("JPEG", "PNG", "GIF", "WEBP", "AVIF", "BMP")
CONTAINERS: Final = {"mp3": "mpeg", "wav": "wav", "flac": "flac", "ogg": "ogg", "aac": "aac", "mov": "mp4"} | {
    "matroska": "webm"
}
"""FFmpeg's name for each container that browsers play, with the second half of its content type."""
CODECS: Final = {
    "audio": ("mp3", "aac", "flac", "opus", "vorbis", "pcm"),
    "video": ("h264", "vp8", "vp9", "av1"),
}
MISSING_SECONDS: Final = 1.0
"""A recording that is this much shorter than its header says, and a twentieth too, was cut short."""
PDF_MARGIN_BYTES: Final = 2048
PDF: Final = "application/pdf"


def content_type(file: IO[bytes], kind: str) -> str:
    """Check a file of a kind and give its type, or raise ValueError that says what it is instead.

    :param kind: image, audio, video, recording (either of those two), pdf or text.
    """
    if not file.seek(0, os.SEEK_END):
        raise ValueError("is empty")
    file.seek(0)
    if kind in (*CODECS, "recording"):
        return _recording(file, kind)
    return {"image": _image, "pdf": _pdf, "text": _text}[kind](file)


def _image(file: IO[bytes]) -> str:
    from PIL import Image, UnidentifiedImageError  # here, since the gateway never needs it

    try:
        with Image.open(file) as image:
            if (name := "JPEG" if image.format == "MPO" else image.format or "") not in IMAGES:
                raise ValueError(f"is a {name} image, which browsers do not show. Save it as PNG or JPEG")
            image.draft(None, (64, 64))
            image.load()
    except UnidentifiedImageError:
        return _svg(file)
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise ValueError(f"is a damaged image ({error})") from error
    return f"image/{name.lower()}"


def _svg(file: IO[bytes]) -> str:
    file.seek(0)
    try:
        if ElementTree.parse(file).getroot().tag == "{http://www.w3.org/2000/svg}svg":
            return "image/svg+xml"
    except ElementTree.ParseError:
        pass
    raise ValueError("is not an image")


def _recording(file: IO[bytes], kind: str) -> str:
    import av  # here, since the gateway never needs it

    try:
        # The list keeps out playlists, for which FFmpeg would open other files and URLs.
        with av.open(file, "r", options={"format_whitelist": ",".join(CONTAINERS)}) as opened:
            moving = [one for one in opened.streams.video if not one.disposition & one.disposition.attached_pic]
            if kind not in CODECS:
                kind = "video" if moving else "audio"
            if not (streams := moving if kind == "video" else opened.streams.audio):
                raise ValueError(f"has no {kind}")
            if (codec := streams[0].codec_context.codec.canonical_name).partition("_")[0] not in CODECS[kind]:
                raise ValueError(f"is in the codec {codec}, which browsers do not all play. Save it as MP4 or MP3")
            _play_through(opened, streams[0])
            return f"{'video' if moving else 'audio'}/{CONTAINERS[opened.format.name.partition(',')[0]]}"
    except av.FFmpegError as error:
        raise ValueError(f"is damaged, or is not {kind} that browsers play (MP4, WebM, MP3, WAV, Ogg, FLAC)") from error


def _play_through(container: Any, stream: Any) -> None:
    """Decode a stream's first frame and read the rest of its packets, to find a file that was cut short."""
    has_frame, end = False, 0.0
    for packet in container.demux(stream):
        has_frame = has_frame or bool(packet.decode())
        if packet.pts is not None:
            end = max(end, float((packet.pts + (packet.duration or 0)) * stream.time_base))
    promised = float(stream.duration * stream.time_base) if stream.duration else 0.0
    if not has_frame or promised - end > max(MISSING_SECONDS, promised / 20):
        raise ValueError(f"is cut short: it ends after {end:.0f} of {promised:.0f} seconds")


def _pdf(file: IO[bytes]) -> str:
    if b"%PDF-" not in file.read(PDF_MARGIN_BYTES):
        raise ValueError("is not a PDF")
    file.seek(max(0, file.seek(0, os.SEEK_END) - PDF_MARGIN_BYTES))
    if b"%%EOF" not in file.read():
        raise ValueError("is a PDF that was cut short")
    return PDF


def _text(file: IO[bytes]) -> str:
    """Give one type for all text, so that no browser runs an HTML file. The editor reads each as UTF-8."""
    try:
        for line in file:
            line.decode()
    except UnicodeDecodeError as error:
        raise ValueError("is not text in UTF-8") from error
    return "text/plain; charset=utf-8"
