"""Markdown round the values in a sentence, since the sentences themselves are plain text."""


def bold(text: str) -> str:
    return f"**{text}**"
