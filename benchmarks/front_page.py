"""The README's picture: the dendrogram that `ctxtree cluster` draws of the British novels."""

import shutil

from common import command


def picture(options):
    command("cluster", str(options.data / "novels" / "british"), "--figures", ".")
    shutil.copy("dendrogram.png", options.pictures / "novels.png")
