"""Tables that Spark, Dask, Hive or Arrow wrote as a folder of parts."""

import re
from pathlib import Path

from ctxtree.io.source import Source
from ctxtree.io.suffixes import format_by_suffix

# Markers, summaries and checksums, which lie beside the parts.
BOOKKEEPING = re.compile(
    r"_(SUCCESS|(common_|spark_)?metadata|temporary|(started|committed)_\w+)|.*(\.crc|_\$folder\$)"
)
# Longer numbers than people give to their own parts, or the suffix of a format that people do not write.
_PART = re.compile(r"part-([mr]-)?\d{5}|(part[-.]|data_)\d+\.(\w+\.)?parquet|\d{6}_\d+$")


def is_part(path: Path) -> bool:
    return bool(_PART.match(path.name)) or format_by_suffix(_above_partitions(path).name) == "parquet"


def data_set_of(source: Source) -> str:
    """The path of the folder of which the file is a part, or else its own."""
    path = Path(source.path)
    return str(_above_partitions(path)) if is_part(path) or "=" in path.parent.name else source.path


def _above_partitions(path: Path) -> Path:
    """Hive sorts parts into folders such as month=3."""
    folder = path.parent
    while "=" in folder.name:
        folder = folder.parent
    return folder
