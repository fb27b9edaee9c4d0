"""Random descriptions of pipelines, for tests/support/pipeline_driver.py and pipeline_model."""

from .assembly import PipelineMaker, walk
from .tables import RECORD_SETS, record_table

__all__ = ["RECORD_SETS", "PipelineMaker", "record_table", "walk"]
