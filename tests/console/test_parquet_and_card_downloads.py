"""The Hand-over page's files for Hugging Face."""

import io

import pyarrow.parquet as pq
from support.crowd import table


def test_parquet_and_the_card_download(manager, project):
    page = manager.get("handover")
    assert "labels?format=parquet" in page and "handover/card" in page
    reply = manager.web.get(manager.path("handover/export/gold?format=parquet"))
    assert "gold.parquet" in reply.headers["Content-Disposition"]
    assert pq.read_table(io.BytesIO(reply.data)).num_rows == len(table(project, "gold"))
    assert manager.get("handover/card").startswith("---\npretty_name:")
